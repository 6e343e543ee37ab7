"""Compiling a kernel, its working space, and its random numbers."""

from paynme_env._bits.generator import below, derive, shuffle, uniform
from paynme_env._compile.jit import Array, Record, entry, inline, kernel, named, standalone
from paynme_env._compile.progress import compile_seconds, kernels_compiled
from paynme_env._compile.simd import copy_record, overlay, scratch

__all__ = [
    "Array",
    "Record",
    "below",
    "compile_seconds",
    "copy_record",
    "derive",
    "entry",
    "inline",
    "kernel",
    "kernels_compiled",
    "named",
    "overlay",
    "scratch",
    "shuffle",
    "standalone",
    "uniform",
]
