"""The decorators that make a function a kernel, and the work that a kernel's first call sets off.

Kernels allocate nothing and check no bounds. They run without Numba's reference counting, which
would cost more than most of them do, and take working space from the stack (`intrinsics.scratch`).
"""

import contextlib
import functools
import gc
import multiprocessing
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
from numba.core import types
from numba.core.compiler import compile_result
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import TypingError
from numba.core.funcdesc import ExternalFunctionDescriptor
from numba.core.itanium_mangler import mangle
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral

from paynme_env._core import intrinsics
from paynme_env._core.compiler import cache, codegen
from paynme_env._core.compiler.cache import Call, Unit
from paynme_env._util.signals import STOP_SIGNALS, handling

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array: passed by reference, with named fields
Array = Any  # a contiguous array inside a kernel

if numba.config.DISABLE_JIT:
    raise ImportError("paynme runs only compiled: unset NUMBA_DISABLE_JIT")

_NOTICE = "paynme: compiling kernels, which can take half a minute; later runs load them"
_QUIET_KERNELS = 5  # so few are done in a moment, and need no notice
_COMPILER = cache.of_modules(sys.modules[__name__], cache, codegen, intrinsics)
_ready: dict[str, Unit] = {}  # by name; machine code in here is loaded
_current: "_Build | None" = None
_compiled, _seconds = 0, 0.0


def entry(function: Function) -> Function:
    """Compile a function that Python calls. Its caller validates the arguments."""
    return _decorated(function, "entry")


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call. Each caller gets a copy of it."""
    return _decorated(function, "kernel")


def inline(function: Function) -> Function:
    """A kernel that is always compiled into its callers, for the hottest loops."""
    return _decorated(function, "inline")


def standalone(function: Function) -> Function:
    """A large kernel that is compiled once, and reached from every caller by a real call."""
    return _decorated(function, "standalone")


def named(prefix: str) -> Callable[[Function], Function]:
    """Name one of several closures of the same code, for error messages and the cache's files."""

    def rename(function: Function) -> Function:
        function.__qualname__ = f"{prefix}_{function.__name__}"
        return function

    return rename


def kernels_compiled() -> int:
    """How many this process has compiled so far. Those loaded from the cache do not count."""
    return _compiled


def compile_seconds() -> float:
    """The wall time that this process has spent so far on compiling and loading kernels."""
    return _seconds


def _decorated(function: Function, kind: str) -> Function:
    dispatcher = _Dispatcher if kind == "entry" else _InnerDispatcher
    return cast(Function, dispatcher(function, targetoptions={"nopython": True, "kind": kind}))


class _Dispatcher(CPUDispatcher):
    """Numba's dispatcher picks the code for a call's argument types. Ours makes that code."""

    def compile(self, sig: tuple[Any, ...]) -> Any:
        with _building() as build:
            call = Call(build.fingerprints.of_kernel(self), tuple(sig))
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
        is_entry = self.targetoptions["kind"] == "entry"
        handle = codegen.python_function(unit.symbol, self.__name__) if is_entry else object()
        description = ExternalFunctionDescriptor(unit.symbol, unit.return_type, call.argument_types)
        self.targetctx.insert_user_function(handle, description, [call])
        signature = unit.return_type(*call.argument_types)
        result = compile_result(entry_point=handle, fndesc=description, signature=signature)
        if is_entry:
            self.add_overload(result._replace(objectmode=False))
        else:
            self.overloads[call.argument_types] = result


class _InnerDispatcher(_Dispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Widen every integer argument to int64, so that each kernel is compiled only once."""
        wide = [types.int64 if isinstance(a, types.Integer) else unliteral(a) for a in args]
        return super().get_call_template(wide, kws)

    def __call__(self, *args: Any) -> Any:
        raise TypeError(f"{self.__name__} can be called only from another kernel")


class _Build:
    """Gets units from memory, from the cache or from the compiler, for one call from Python."""

    def __init__(self) -> None:
        self.fingerprints = cache.Fingerprints()
        self.stops: list[BaseException] = []  # what signal handlers have raised meanwhile
        self._toolchain = cache.toolchain()
        self._units: dict[Call, Unit] = {}
        self._failures: dict[Call, TypingError] = {}

    def unit(self, call: Call) -> Unit:
        self.stop_if_asked()
        if call in self._failures:  # type inference asks again and again, at every level
            raise self._failures[call]
        if call not in self._units:
            try:
                self._units[call] = self._obtain(call)
            except TypingError as error:
                self._failures[call] = error
                raise
        return self._units[call]

    def stop_if_asked(self) -> None:
        if self.stops:
            raise self.stops[0] from None

    def hold_back(self, handler: Callable[..., Any], *signal_and_frame: Any) -> None:
        """Run a signal's handler, but keep what it raises: Numba and LLVM would lose or wrap it."""
        try:
            handler(*signal_and_frame)
        except BaseException as stop:
            self.stops.append(stop)

    def _obtain(self, call: Call) -> Unit:
        wanted = self.fingerprints.kernels[call.fingerprint]
        arguments = [self.fingerprints.of_type(kind) for kind in call.argument_types]
        key = cache.digest(self._toolchain, _COMPILER, call.fingerprint, arguments)
        name = re.sub(r"\W+", "_", wanted.py_func.__qualname__, flags=re.ASCII)[-80:] + "_" + key
        if name not in _ready:
            found = cache.read(name)
            if found is None:
                found = self._compile(wanted, call.argument_types, mangle(f"paynme.{name}", ()))
                cache.write(name, found)
            if found.is_machine_code:
                for need in found.needs:
                    self.unit(need)
                codegen.load(found.symbol, found.code)
            _ready[name] = found
        return _ready[name]

    def _compile(self, wanted: Any, argument_types: tuple[Any, ...], symbol: str) -> Unit:
        global _compiled
        if _compiled >= _QUIET_KERNELS:
            _announce()
        draft = codegen.Draft(symbol, wanted.targetoptions["kind"])
        return_type = codegen.lower(wanted.py_func, argument_types, draft)
        self.stop_if_asked()
        _compiled += 1
        if draft.kind in ("kernel", "inline"):
            return Unit(symbol, return_type, False, draft.module.as_bitcode(), tuple(draft.calls))
        behind = self._behind(list(draft.calls))
        linked = [found.code for found in behind.values() if not found.is_machine_code]
        needs = tuple(call for call, found in behind.items() if found.is_machine_code)
        code = codegen.machine_code(draft.module, symbol, linked)
        return Unit(symbol, return_type, True, code, needs)

    def _behind(self, waiting: list[Call]) -> dict[Call, Unit]:
        """The units that the calls reach, up to and including the first with machine code."""
        reached: dict[Call, Unit] = {}
        while waiting:
            call = waiting.pop()
            if call not in reached:
                reached[call] = self.unit(call)
                if not reached[call].is_machine_code:
                    waiting += reached[call].needs
        return reached


@contextlib.contextmanager
def _building() -> Iterator[_Build]:
    """The build in progress, or a new one. Only one thread at a time is in this block."""
    global _current, _seconds
    with global_compiler_lock:
        if _current is not None:
            yield _current
            return
        build, started, was_collecting = _Build(), time.perf_counter(), gc.isenabled()
        holding: dict[int, Any] = {
            number: functools.partial(build.hold_back, handler)
            for number in STOP_SIGNALS
            if callable(handler := signal.getsignal(number))
        }
        try:
            _current = build
            gc.disable()  # Numba makes millions of objects, and each collection would walk them all
            with handling(holding):
                yield build
        finally:
            _current = None
            _seconds += time.perf_counter() - started
            if was_collecting:
                gc.enable()
            build.stop_if_asked()


@functools.cache
def _announce() -> None:
    """Say once that kernels are being compiled. Of several workers, only the first does."""
    from tqdm import tqdm  # which keeps a progress bar whole; most runs compile nothing

    is_worker = multiprocessing.parent_process() is not None
    if sys.stderr and (not is_worker or multiprocessing.current_process().name.endswith("-1")):
        with contextlib.suppress(OSError, ValueError):  # a closed stream stops nothing
            tqdm.write(_NOTICE, file=sys.stderr, nolock=True)
