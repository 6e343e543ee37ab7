"""Text that tells two agents of one name apart, without asking either for a move."""

import argparse
import contextlib
import dis
import functools
import hashlib
import inspect
import os
import re
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

DIGEST = "code "  # begins a signature that was worked out, and not stated
_SECRET = re.compile(r"(^|[_-])(\w*key|secret|password|token|authorization)$", re.IGNORECASE)
_CHANGING = re.compile(r"append\w*|add|clear|extend|insert|pop\w*|remove|setdefault|update")


def signature_of(thing: Any) -> str:
    """The `identity` of a function, class or object if it states one, or else a digest.

    The digest covers the names and constants in its code and in the code of its own module that
    it uses, and the plain data that this code reads. Secrets are left out. So is what the code
    itself changes, such as a counter, a log or a cache.
    """
    if stated := stated_identity(thing):
        return stated
    survey = _Survey()
    facts = sorted({fact for name, fact in [*survey.of(thing)] if name not in survey.changed})
    return DIGEST + hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def stated_identity(thing: Any) -> str | None:
    identity = getattr(thing, "identity", None)
    return identity if isinstance(identity, str) else None


_Facts = Iterator[tuple[str | None, str]]  # each after the variable that holds it, if one does


class _Survey:
    def __init__(self) -> None:
        self.changed: set[str] = set()  # the variables that the code writes to
        self._seen: dict[int, Any] = {}  # it keeps them alive, so that no id is used again

    def of(self, thing: Any) -> _Facts:
        if not self._is_new(thing):
            return
        if isinstance(thing, functools.partial):
            yield from self.of(thing.func)
            given = {f"argument {i}": value for i, value in enumerate(thing.args)}
            yield from self._read(given | thing.keywords, getattr(thing.func, "__module__", None))
        elif inspect.ismethod(thing):
            yield from self.of(thing.__func__)
            yield from self.of(thing.__self__)
        elif inspect.isfunction(thing):
            yield from self._of_function(thing)
        elif inspect.isclass(thing):
            yield None, thing.__qualname__
            for kind in thing.__mro__:
                if kind.__module__ == thing.__module__ and not kind.__module__.startswith(
                    "paynme_"
                ):
                    yield from self._read(vars(kind), thing.__module__)
        else:
            yield from self.of(type(thing))
            yield from self._read(getattr(thing, "__dict__", {}), type(thing).__module__)

    def _is_new(self, thing: Any) -> bool:
        is_new = id(thing) not in self._seen
        self._seen[id(thing)] = thing
        return is_new

    def _of_function(self, function: Any) -> _Facts:
        outer, known = function.__code__, function.__globals__
        used: dict[str, Any] = {}
        for code in _with_inner(outer):
            plain = (c for c in code.co_consts if isinstance(c, str | int | float | tuple))
            constants = (repr(constant) for constant in plain if constant != function.__doc__)
            yield from ((None, fact) for fact in (*code.co_names, *constants))
            used |= {name: known[name] for name in code.co_names if name in known}
            if not code.co_name.endswith("init__"):
                self.changed.update(_written(code))
        for name, cell in zip(outer.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # it has no value yet
                used[name] = cell.cell_contents
        names = reversed(outer.co_varnames[: outer.co_argcount])
        used.update(zip(names, reversed(function.__defaults__ or ()), strict=False))
        yield from self._read(used | (function.__kwdefaults__ or {}), function.__module__)

    def _read(self, variables: Mapping[str, Any], module: str | None) -> _Facts:
        for name, value in list(variables.items()):
            if not _SECRET.search(name) and (callable(value) or not name.startswith("__")):
                for inner, fact in self._of_value(name, value, module):
                    yield inner or (None if isinstance(value, str) else name), fact

    def _of_value(self, path: str, value: Any, module: str | None) -> _Facts:
        if isinstance(value, str | bytes | int | float | np.generic | os.PathLike | None):
            yield None, f"{path}={value!r}"
        elif isinstance(value, np.ndarray):
            yield None, f"{path}={hashlib.sha256(value.tobytes()).hexdigest()}"
        elif inspect.ismodule(value):
            return
        elif stated := stated_identity(value):
            yield None, stated
        elif (parts := _parts(value)) is not None:
            for key, part in parts if self._is_new(value) else ():
                if not _SECRET.search(str(key)):
                    yield from self._of_value(f"{path}[{key}]", part, module)
        elif isinstance(value, functools.partial) or getattr(value, "__module__", "") == module:
            yield from self.of(value)
        elif not inspect.isclass(value) and hasattr(value, "base_url"):  # a server's client
            yield None, f"{path} at {value.base_url}"


def _parts(value: Any) -> list[tuple[Any, Any]] | None:
    """Of a plain container, by key or by place."""
    if isinstance(value, types.SimpleNamespace | argparse.Namespace):
        value = vars(value)
    if isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list | tuple) else None


def _with_inner(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _with_inner(constant)


def _written(code: types.CodeType) -> Iterator[str]:
    """The variables that code assigns, or changes as in `log.append(x)` and `cache[key] = x`."""
    named: dict[Any, str] = {}  # the latest name in the expression that starts at each place
    for step in dis.get_instructions(code):
        start = step.positions and (step.positions.lineno, step.positions.col_offset)
        is_attribute = step.opname in ("LOAD_ATTR", "LOAD_METHOD")
        if step.opname in ("STORE_GLOBAL", "STORE_ATTR") or (
            step.opname == "STORE_DEREF" and step.argval in code.co_freevars
        ):
            yield step.argval
        elif step.opname == "STORE_SUBSCR" or (is_attribute and _CHANGING.fullmatch(step.argval)):
            yield named.get(start, "")
        elif is_attribute or step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            named[start] = step.argval
