"""How kernels are compiled and kept, and the machine operations that they use."""
