"""The kernels that every game shares: cards as bits, the meld solver and the engine."""
