"""The decorators that make a function a kernel. docs/kernels.md says which to use.

Kernels allocate nothing and check no bounds. They run without Numba's reference counting, which
would cost more than most of them do, and take working space from the stack (`simd.scratch`).
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import types
from numba.core.compiler import compile_result
from numba.core.funcdesc import ExternalFunctionDescriptor
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral

from paynme_env._core.compiler import linking
from paynme_env._core.compiler.build import building
from paynme_env._core.compiler.unit import Call, Unit

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array: passed by reference, with named fields
Array = Any  # a contiguous array inside a kernel

if numba.config.DISABLE_JIT:
    raise ImportError("paynme runs only compiled: unset NUMBA_DISABLE_JIT")


class _Dispatcher(CPUDispatcher):
    """Numba's dispatcher picks the code for a call's argument types. Ours makes that code."""

    always_inline = False
    has_machine_code = False
    python_calls_it = False

    def compile(self, sig: tuple[Any, ...]) -> Any:
        with building() as build:
            call = build.call(self, tuple(sig))
            unit = build.unit(call)
            known = self.overloads.get(call.argument_types)
            if known is None or known.fndesc.mangled_name != unit.symbol:
                self._add(call, unit)
            return self.overloads[call.argument_types].entry_point

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Offer a caller only the code for its own argument types.

        Numba would weigh all earlier code too, and warn when one record type extends another.
        """
        template, signature, args, kws = super().get_call_template(args, kws)
        template.cases = [self.overloads[tuple(args)].signature]
        return template, signature, args, kws

    def _add(self, call: Call, unit: Unit) -> None:
        """Tell Numba how a call with these argument types is typed and made."""
        description = ExternalFunctionDescriptor(unit.symbol, unit.return_type, call.argument_types)
        handle: object = object()
        if self.python_calls_it:
            handle = linking.python_function(unit.symbol, self.py_func.__name__)
        self.targetctx.insert_user_function(handle, description, [call])
        signature = unit.return_type(*call.argument_types)
        result = compile_result(entry_point=handle, fndesc=description, signature=signature)
        if self.python_calls_it:
            self.add_overload(result._replace(objectmode=False))
        else:
            self.overloads[call.argument_types] = result


class _Entry(_Dispatcher):
    has_machine_code = True
    python_calls_it = True


class _Kernel(_Dispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Widen every integer argument to int64, so that each kernel is compiled only once."""
        wide = [types.int64 if isinstance(a, types.Integer) else unliteral(a) for a in args]
        return super().get_call_template(wide, kws)

    def __call__(self, *args: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} can be called only from another kernel")


class _Inline(_Kernel):
    always_inline = True


class _Standalone(_Kernel):
    has_machine_code = True


def _compiled(kind: type[_Dispatcher], function: Function) -> Function:
    return cast(Function, kind(function, targetoptions={"nopython": True}))


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call. Each caller gets a copy of it."""
    return _compiled(_Kernel, function)


def inline(function: Function) -> Function:
    """A kernel that is always compiled into its callers, for the hottest loops."""
    return _compiled(_Inline, function)


def standalone(function: Function) -> Function:
    """A large kernel that is compiled once, and reached from every caller by a real call."""
    return _compiled(_Standalone, function)


def entry(function: Function) -> Function:
    """Compile a function that Python calls. Its caller validates the arguments."""
    return _compiled(_Entry, function)


def named(prefix: str) -> Callable[[Function], Function]:
    """Name one of several closures of the same code, for error messages and the cache's files."""

    def rename(function: Function) -> Function:
        function.__qualname__ = f"{prefix}_{function.__name__}"
        return function

    return rename
