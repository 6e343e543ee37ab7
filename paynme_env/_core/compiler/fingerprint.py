"""Hashes of what a kernel's machine code depends on, and of nothing else.

They are taken from bytecode and live values, so they need no source file. Docstrings, comments,
line numbers and paths are not in them.
"""

import dis
import enum
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import ir
from numba.core.registry import cpu_target
from numba.extending import _Intrinsic, is_jitted

# Their versions are in every key, so their functions and classes are known by name.
_LIBRARIES = {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}
_PLAIN = (type(None), type(...), int, float, complex, str, bytes, range, slice)
_LLVM_AND_NUMBA_VALUES = (ir.Type, ir.Constant, numba.types.Type)
_SETTINGS = (
    "BOUNDSCHECK",
    "DEBUGINFO_DEFAULT",
    "DEBUG_JIT",
    "DEBUG_NRT",
    "DISABLE_INTEL_SVML",
    "ENABLE_AVX",
    "ENABLE_PROFILING",
    "EXTEND_VARIABLE_LIFETIMES",
    "LLVM_REFPRUNE_FLAGS",
    "LLVM_REFPRUNE_PASS",
    "LOOP_VECTORIZE",
    "OPT",
    "SLP_VECTORIZE",
    "USING_SVML",
)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def toolchain() -> str:
    """The versions, the processor, and the settings of Numba that change the code it writes."""
    numba.config.reload_config()
    versions = sys.version, np.__version__, numba.__version__, llvmlite.__version__
    settings = [getattr(numba.config, name, None) for name in _SETTINGS]
    return digest(versions, cpu_target.target_context.codegen().magic_tuple(), settings)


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
            yield variable, _attribute(cells[variable].cell_contents, attributes)
        elif load == "LOAD_GLOBAL" and variable in function.__globals__:  # else it is a builtin
            yield variable, _attribute(function.__globals__[variable], attributes)


def _attribute(value: object, attributes: list[str]) -> object:
    for attribute in attributes:
        if not isinstance(value, ModuleType):
            break
        value = getattr(value, attribute, None)
    return value


def _is_from_a_library(value: object) -> bool:
    if isinstance(value, (np.ufunc, BuiltinFunctionType)):
        return True
    module = getattr(value, "__module__", None) or ""
    return hasattr(value, "__qualname__") and module.partition(".")[0] in _LIBRARIES


def _definitions(space: ModuleType | type, module: str) -> Iterator[object]:
    for name, value in vars(space).items():
        is_own = getattr(value, "__module__", None) == module
        is_constant = name.isupper() or (isinstance(space, type) and not name.startswith("_"))
        if is_own and isinstance(value, type):
            yield name, list(_definitions(value, module))
        elif is_own and isinstance(value, FunctionType):
            yield name, _read(inspect.unwrap(value).__code__)[0]
        elif is_constant and isinstance(value, (int, str, tuple, dict)):
            yield name, repr(value)


def of_modules(*modules: ModuleType) -> str:
    """A hash of the functions, classes and constants that the modules define."""
    return digest([list(_definitions(module, module.__name__)) for module in modules])


class Fingerprints:
    """The fingerprints of kernels, for as long as no global changes."""

    def __init__(self) -> None:
        self.kernels: dict[str, Any] = {}  # every kernel met so far, by its fingerprint
        self._known: dict[FunctionType, str] = {}

    def of_kernel(self, kernel: Any) -> str:
        function = kernel.py_func
        names = type(kernel).__name__, function.__qualname__, kernel.targetoptions
        fingerprint = digest(names, self._of_function(function))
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
        if isinstance(value, enum.Enum):
            return repr(value)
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
        if isinstance(value, enum.EnumType):
            return value.__module__, repr(dict(value.__members__))
        if isinstance(value, type) and hasattr(value, "_fields"):  # a NamedTuple
            defaults = tuple(getattr(value, "_field_defaults", {}).items())
            return repr(value), value._fields, self._of_value(defaults, where)
        raise TypeError(f"{where}: a kernel cannot depend on a {type(value).__name__}")
