"""Compiles kernels with Numba, but each only once. docs/architecture.md says why.

`jit` has the decorators and gets each kernel, `codegen` makes its code, and `cache` keeps that.
They build on parts of Numba that are not public: run tests/env/compiler before allowing a new one.
"""
