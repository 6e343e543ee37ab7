"""Keeps compiled kernels on disk. Whatever goes wrong with a file costs only a compilation.

Each is one file, written atomically and named by a hash of all that its code depends on. There is
no index, so any number of processes and checkouts can share a folder. The hashes are taken from
bytecode and live values: a kernel's docstring, comments, line numbers and path are not in them.
"""

import contextlib
import dis
import functools
import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Iterator
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import llvmlite
import numba
import numpy as np
import platformdirs
from llvmlite import ir
from numba.core.registry import cpu_target
from numba.extending import _Intrinsic, is_jitted

from paynme_env._util.files import write_atomically

_CHECKSUM_BYTES = hashlib.sha256().digest_size
# Their versions are in every key, so their functions and classes are known by name.
_LIBRARIES = {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}
_PLAIN = (type(None), type(...), int, float, complex, str, bytes, range, slice)
_LLVM_AND_NUMBA_VALUES = (ir.Type, ir.Constant, numba.types.Type)


class Call(NamedTuple):
    """Names a unit in a way that holds in every process."""

    fingerprint: str
    argument_types: tuple[Any, ...]


class Unit(NamedTuple):
    """One kernel, compiled for one list of argument types. It holds no address."""

    symbol: str
    return_type: Any
    is_machine_code: bool  # else LLVM bitcode, which is linked into each caller
    code: bytes
    needs: tuple[Call, ...]  # the units whose symbols the code leaves undefined


# The files


def _folder() -> Path | None:
    """`PAYNME_CACHE_DIR`, else a folder in `NUMBA_CACHE_DIR`, else the user's, if there is one."""
    if chosen := os.environ.get("PAYNME_CACHE_DIR"):
        return Path(chosen)
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR) / "paynme"
    try:
        folder = platformdirs.user_cache_path("paynme")
    except (OSError, KeyError, RuntimeError):
        return None
    return folder if folder.is_absolute() else None  # without a home, "~" stays as it is


def _checksum(name: str, payload: bytes) -> bytes:
    return hashlib.sha256(name.encode() + payload).digest()


def read(name: str) -> Unit | None:
    if folder := _folder():
        with contextlib.suppress(Exception):  # unpickling can raise anything
            stored = (folder / f"{name}.kernel").read_bytes()
            checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(name, payload):  # damaged machine code would crash
                unit: Unit = pickle.loads(payload)
                return unit
    return None


def write(name: str, unit: Unit) -> None:
    if folder := _folder():
        # Pickling fails for a type that has no importable name, such as a local NamedTuple.
        with contextlib.suppress(OSError, pickle.PicklingError, AttributeError):
            payload = pickle.dumps(unit)
            folder.mkdir(parents=True, exist_ok=True)
            content = _checksum(name, payload) + payload
            write_atomically(folder / f"{name}.kernel", content, durable=False)


# The hashes


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def toolchain() -> str:
    """The versions, the processor, and Numba's settings, but for those of threads and caches."""
    numba.config.reload_config()
    versions = sys.version, np.__version__, numba.__version__, llvmlite.__version__
    names = [name for name in dir(numba.config) if name.isupper()]
    settings = [getattr(numba.config, n) for n in names if "THREAD" not in n and "CACHE" not in n]
    return digest(versions, cpu_target.target_context.codegen().magic_tuple(), settings)


def of_modules(*modules: Any) -> str:
    """A hash of the modules' whole bytecode."""
    return digest([_read(own.__spec__.loader.get_code(own.__name__))[0] for own in modules])


def _constant(value: object) -> str:
    if isinstance(value, CodeType):
        return _read(value)[0]
    if isinstance(value, frozenset):  # its order differs between processes
        return repr(sorted(map(repr, value)))
    return repr(value)


@functools.cache
def _read(code: CodeType) -> tuple[str, list[list[str]]]:
    """A hash of the instructions, and the names that they take from outside the function.

    Such a name is the instruction that loads it, the variable, and any attributes that follow.
    """
    steps = []
    names: list[list[str]] = []
    name: list[str] = []
    for step in dis.get_instructions(code):
        if step.opname == "EXTENDED_ARG":
            continue
        if step.opcode in dis.hasconst:  # by value, since a docstring shifts the indices
            steps.append((step.opname, _constant(code.co_consts[step.arg or 0])))
        else:
            steps.append((step.opname, f"{step.arg} {step.argrepr}"))
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            name = [step.opname, step.argval]
            names.append(name)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            name.append(step.argval)
        else:
            name = []
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            names += _read(inner)[1]
    shape = code.co_argcount, code.co_kwonlyargcount, code.co_flags & inspect.CO_VARARGS
    return digest(shape, code.co_varnames, code.co_exceptiontable, steps), names


def _outside_values(function: FunctionType) -> Iterator[tuple[str, object]]:
    """The globals, closed-over variables and attributes of modules that a function reads."""
    code = function.__code__
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    for load, variable, *attributes in dict.fromkeys(map(tuple, _read(code)[1])):
        if load == "LOAD_DEREF" and variable in cells:
            value = cells[variable].cell_contents
        elif load == "LOAD_GLOBAL" and variable in function.__globals__:
            value = function.__globals__[variable]
        else:  # a builtin, or the function's own variable
            continue
        while attributes and isinstance(value, ModuleType):
            value = getattr(value, attributes.pop(0), None)
        yield variable, value


def _is_from_a_library(value: object) -> bool:
    if isinstance(value, (np.ufunc, BuiltinFunctionType)):
        return True
    module = getattr(value, "__module__", None) or ""
    return hasattr(value, "__qualname__") and module.partition(".")[0] in _LIBRARIES


class Fingerprints:
    """The fingerprints of kernels, for as long as no global changes."""

    def __init__(self) -> None:
        self.kernels: dict[str, Any] = {}  # every kernel met so far, by its fingerprint
        self._known: dict[FunctionType, str] = {}

    def of_kernel(self, kernel: Any) -> str:
        function = kernel.py_func
        code = self._of_function(function)
        fingerprint = digest(function.__qualname__, kernel.targetoptions, code)
        self.kernels.setdefault(fingerprint, kernel)
        return fingerprint

    def of_type(self, kind: Any) -> object:
        """An argument's type. Its name leaves out a NamedTuple's fields and a kernel's code."""
        if isinstance(kind, numba.types.Dispatcher):
            return self.of_kernel(kind.dispatcher)
        members = kind.types if isinstance(kind, numba.types.BaseTuple) else ()
        python_class = self._of_value(getattr(kind, "instance_class", None), "an argument")
        return str(kind), python_class, [self.of_type(member) for member in members]

    def _of_function(self, function: FunctionType) -> str:
        if function not in self._known:
            self._known[function] = ""
            try:
                self._known[function] = self._hash(function)
            except BaseException:
                del self._known[function]
                raise
        if not self._known[function]:
            raise TypeError(f"{function.__qualname__} calls itself: use an explicit stack")
        return self._known[function]

    def _hash(self, function: FunctionType) -> str:
        code = function.__code__
        values = [
            (name, self._of_value(value, f"{name} in {function.__qualname__}"))
            for name, value in _outside_values(function)
        ]
        defaults = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
        place = numba.config.DEBUGINFO_DEFAULT and (code.co_filename, list(code.co_lines()))
        return digest(_read(code)[0], values, self._of_value(defaults, function.__name__), place)

    def _of_value(self, value: Any, where: str) -> object:
        if is_jitted(value):
            return self.of_kernel(value)
        if isinstance(value, _Intrinsic):
            return self._of_function(inspect.unwrap(value))
        if isinstance(value, (np.ndarray, np.generic)):
            content = hashlib.sha256(value.tobytes()).hexdigest()
            return repr(value.dtype), value.shape, value.strides, content
        if isinstance(value, (*_PLAIN, np.dtype)):
            return repr(value)
        if isinstance(value, _LLVM_AND_NUMBA_VALUES):
            return str(value)
        if isinstance(value, tuple):
            return [self._of_value(member, where) for member in (type(value), *value)]
        if _is_from_a_library(value):
            return getattr(value, "__module__", None), value.__name__
        if isinstance(value, FunctionType):  # such as an intrinsic's helper
            return self._of_function(value)
        if isinstance(value, type) and hasattr(value, "_fields"):  # a NamedTuple
            defaults = tuple(getattr(value, "_field_defaults", {}).items())
            return repr(value), value._fields, self._of_value(defaults, where)
        raise TypeError(f"{where}: a kernel cannot depend on a {type(value).__name__}")
