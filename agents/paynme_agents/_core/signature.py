"""Text that tells two agents of one name apart, without asking either for a move."""

import contextlib
import functools
import hashlib
import inspect
import re
import types
from collections.abc import Iterator, Mapping
from typing import Any

DIGEST = "code "  # begins a signature that was worked out, and not stated
_ACCESS = re.compile(r"(^|_)(\w*key|secret|password|token|url|host|port)$", re.IGNORECASE)


def signature_of(thing: Any) -> str:
    """The `identity` of a function, class or object if it states one, or else a digest.

    The digest covers the names and constants in its code and in the code of its own module that
    it uses, and the settings that this code refers to: text, numbers named in capitals, and the
    arguments of a partial. Other values may be counters, and keys and addresses change nothing in
    play, so those are left out.
    """
    if stated := _stated(thing):
        return stated
    facts = sorted(set(_facts(thing, set())))
    return DIGEST + hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def _stated(thing: Any) -> str | None:
    identity = getattr(thing, "identity", None)
    return identity if isinstance(identity, str) else None


def _facts(thing: Any, seen: set[int]) -> Iterator[str]:
    if id(thing) in seen:
        return
    seen.add(id(thing))
    if isinstance(thing, functools.partial):
        yield from _facts(thing.func, seen)
        given = {f"ARGUMENT {i}": value for i, value in enumerate(thing.args)}
        given |= {name.upper(): value for name, value in thing.keywords.items()}
        yield from _settings(given, getattr(thing.func, "__module__", None), seen)
    elif inspect.ismethod(thing):
        yield from _facts(thing.__func__, seen)
        yield from _facts(thing.__self__, seen)
    elif inspect.isfunction(thing):
        yield from _of_function(thing, seen)
    elif inspect.isclass(thing):
        yield thing.__qualname__
        for kind in thing.__mro__:
            if kind.__module__ == thing.__module__ and not kind.__module__.startswith("paynme_"):
                yield from _settings(vars(kind), thing.__module__, seen)
    else:
        yield from _facts(type(thing), seen)
        yield from _settings(getattr(thing, "__dict__", {}), type(thing).__module__, seen)


def _of_function(function: Any, seen: set[int]) -> Iterator[str]:
    used: dict[str, Any] = {}
    for code in _with_inner(function.__code__):
        yield from code.co_names
        plain = (c for c in code.co_consts if isinstance(c, str | int | float | tuple))
        yield from (repr(constant) for constant in plain if constant != function.__doc__)
        used |= {n: function.__globals__[n] for n in code.co_names if n in function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # it has no value yet
            used[name] = cell.cell_contents
    defaults = zip(
        reversed(function.__code__.co_varnames[: function.__code__.co_argcount]),
        reversed(function.__defaults__ or ()),
        strict=False,
    )
    for name, value in (*defaults, *(function.__kwdefaults__ or {}).items()):
        used[name.upper()] = value
    yield from _settings(used, function.__module__, seen)


def _with_inner(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _with_inner(constant)


def _settings(values: Mapping[str, Any], module: str | None, seen: set[int]) -> Iterator[str]:
    for name, value in values.items():
        if _ACCESS.search(name) or (name.startswith("__") and not callable(value)):
            continue
        if isinstance(value, str) or (isinstance(value, int | float) and name.isupper()):
            yield f"{name}={value!r}"
        elif not inspect.ismodule(value) and (stated := _stated(value)):
            yield stated
        elif isinstance(value, functools.partial) or getattr(value, "__module__", "") == module:
            yield from _facts(value, seen)
