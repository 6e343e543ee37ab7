"""The only place that knows how kernels are compiled.

Kernels allocate nothing and check no bounds. They run without Numba's reference counting, which
would cost more than most of them do, and take working space from the stack (`_simd.scratch`).
"""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import types
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral

from paynme_env._compile.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array: passed by reference, with named fields
Array = Any  # a contiguous array inside a kernel

if numba.config.DISABLE_JIT:
    raise ImportError("paynme runs only compiled: unset NUMBA_DISABLE_JIT")

_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


@functools.cache
def _announce() -> None:
    print("paynme: compiling kernels; later runs load them from a cache", file=sys.stderr)


class _Inner(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Widen every integer argument to int64, so that each kernel is compiled only once."""
        wide = [types.int64 if isinstance(a, types.Integer) else unliteral(a) for a in args]
        return super().get_call_template(wide, kws)

    def __call__(self, *args: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} can be called only from another kernel")


def _compiled(kind: type, function: Function, **options: bool) -> Function:
    dispatcher = kind(function, targetoptions=_OPTIONS | options)
    dispatcher._cache = KernelCache(function, _announce)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return _compiled(_Inner, function, no_cpython_wrapper=True)


def inline(function: Function) -> Function:
    """A kernel that is always compiled into its callers, for the hottest loops."""
    return _compiled(_Inner, function, no_cpython_wrapper=True, forceinline=True)


def entry(function: Function) -> Function:
    """Compile a function that Python calls. Its caller validates the arguments."""
    return _compiled(CPUDispatcher, function, nogil=True)


def named(prefix: str) -> Callable[[Function], Function]:
    """Name one of several closures of the same code, which would otherwise share a symbol."""

    def rename(function: Function) -> Function:
        function.__qualname__ = f"{prefix}_{function.__name__}"
        return function

    return rename
