"""Gets a kernel's unit from memory, from the cache or from the compiler, and the units it needs."""

import contextlib
import functools
import gc
import re
import sys
from collections.abc import Iterator
from typing import Any

from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import TypingError
from numba.core.itanium_mangler import mangle

from paynme_env._core import intrinsics
from paynme_env._core.compiler import cache, fingerprint, linking, lowering, unit
from paynme_env._core.compiler.interrupts import HeldInterrupts
from paynme_env._core.compiler.progress import PROGRESS
from paynme_env._core.compiler.unit import Call, Unit

_ready: dict[str, Unit] = {}  # by name; machine code in here is loaded
_current: "Build | None" = None


@functools.cache
def _machinery() -> str:
    jit = sys.modules[f"{__package__}.jit"]  # it imports this module
    return fingerprint.of_modules(jit, sys.modules[__name__], intrinsics, linking, lowering, unit)


class Build:
    """The work that one call from Python sets off."""

    def __init__(self, interrupts: HeldInterrupts) -> None:
        self._interrupts = interrupts
        self._setting = fingerprint.toolchain(), _machinery()
        self._fingerprints = fingerprint.Fingerprints()
        self._units: dict[Call, Unit] = {}
        self._failures: dict[Call, TypingError] = {}

    def call(self, kernel: Any, argument_types: tuple[Any, ...]) -> Call:
        return Call(self._fingerprints.of_kernel(kernel), argument_types)

    def unit(self, call: Call) -> Unit:
        self._interrupts.raise_if_any()
        if call in self._failures:  # type inference asks again and again, at every level
            raise self._failures[call]
        if call not in self._units:
            try:
                self._units[call] = self._obtain(call)
            except TypingError as error:
                self._failures[call] = error
                raise
        return self._units[call]

    def _obtain(self, call: Call) -> Unit:
        kernel = self._fingerprints.kernels[call.fingerprint]
        arguments = [self._fingerprints.of_type(kind) for kind in call.argument_types]
        key = fingerprint.digest(self._setting, call.fingerprint, arguments)
        name = re.sub(r"\W+", "_", kernel.py_func.__qualname__, flags=re.ASCII)[-80:] + "_" + key
        if name not in _ready:
            found = cache.read(name)
            if found is None:
                found = self._compile(kernel, call.argument_types, mangle(f"paynme.{name}", ()))
                cache.write(name, found)
            if found.is_machine_code:
                for need in found.needs:
                    self.unit(need)
                linking.load(found.symbol, found.code)
            _ready[name] = found
        return _ready[name]

    def _compile(self, kernel: Any, argument_types: tuple[Any, ...], symbol: str) -> Unit:
        PROGRESS.show()
        draft = lowering.Draft(symbol, kernel.always_inline, kernel.python_calls_it)
        return_type = lowering.lower(kernel.py_func, argument_types, draft)
        linking.tidy(draft.module, symbol)
        self._interrupts.raise_if_any()
        PROGRESS.show()
        needs = tuple(draft.calls)
        if kernel.has_machine_code:
            behind = self._behind(needs)
            linked = [found.code for found in behind.values() if not found.is_machine_code]
            needs = tuple(call for call, found in behind.items() if found.is_machine_code)
            code = linking.machine_code(draft.module, symbol, linked)
        else:
            code = draft.module.as_bitcode()
        PROGRESS.count_one()
        return Unit(symbol, return_type, kernel.has_machine_code, code, needs)

    def _behind(self, calls: tuple[Call, ...]) -> dict[Call, Unit]:
        """The units that the calls reach, up to and including the first with machine code."""
        reached: dict[Call, Unit] = {}
        waiting = list(calls)
        while waiting:
            call = waiting.pop()
            if call not in reached:
                reached[call] = self.unit(call)
                if not reached[call].is_machine_code:
                    waiting += reached[call].needs
        return reached


@contextlib.contextmanager
def _no_collections() -> Iterator[None]:
    """Numba makes millions of objects, and each full collection would walk all that it keeps."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def building() -> Iterator[Build]:
    """The build in progress, or a new one. Only one thread at a time is in this block."""
    global _current
    with global_compiler_lock:
        if _current is not None:
            yield _current
            return
        interrupts = HeldInterrupts()
        with interrupts, PROGRESS, _no_collections():
            _current = Build(interrupts)
            try:
                yield _current
            finally:
                _current = None
