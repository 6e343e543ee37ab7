"""Slow, plain versions of the solver, the rules and `greedy`, which the kernels are held to."""
