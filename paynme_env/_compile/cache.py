"""Keeps compiled kernels on disk.

Numba's own cache misses changes in the files that a kernel calls into, ignores the bounds-check
setting, and shares an index between processes. Here each compiled signature is one file, named by
a hash of everything its code depends on and written atomically, so none of that can happen.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from paynme_env._support.files import write_atomically

_IMPORT = re.compile(r"^from (paynme_[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


def cache_folder() -> Path:
    """`PAYNME_CACHE_DIR`, else a folder in `NUMBA_CACHE_DIR`, else the user's cache folder."""
    if chosen := os.environ.get("PAYNME_CACHE_DIR"):
        return Path(chosen)
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR) / "paynme"
    return platformdirs.user_cache_path("paynme")


@functools.cache
def _source_and_imports(module: str) -> tuple[str, frozenset[str]]:
    """A module's text, and the project's modules that it imports or takes names from."""
    source = Path(sys.modules[module].__file__ or "").read_text(encoding="utf-8")
    imports = set()
    for origin, names in _IMPORT.findall(source):
        for name in re.findall(r"(\w+)(?: as \w+)?", names):
            imports.add(f"{origin}.{name}" if f"{origin}.{name}" in sys.modules else origin)
    return source, frozenset(imports)


def _modules_behind(function: Callable[..., Any]) -> set[str]:
    """The module of a kernel, and those of the kernels that it closes over."""
    modules = {function.__module__}
    for cell in function.__closure__ or ():
        if hasattr(cell.cell_contents, "py_func"):
            modules |= _modules_behind(cell.cell_contents.py_func)
    return modules


def sources_of(function: Callable[..., Any]) -> list[str]:
    """The text of every module that a kernel's code can depend on."""
    found: dict[str, str] = {}
    waiting = _modules_behind(function)
    while waiting:
        module = waiting.pop()
        found[module], imports = _source_and_imports(module)
        waiting |= imports - found.keys()
    return [found[module] for module in sorted(found)]


class KernelCache(NullCache):
    """One kernel's cache. A folder that cannot be read or written only costs a compilation."""

    def __init__(self, function: Callable[..., Any], on_miss: Callable[[], None]) -> None:
        self._function = function
        self._on_miss = on_miss
        self._sources = sources_of(function)  # read now: the files may change under a long run

    def _path(self, signature: Any, codegen: Any) -> Path:
        name = f"{self._function.__module__}.{self._function.__qualname__}"
        versions = (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK)
        key = repr((str(signature), versions, codegen.magic_tuple())) + "".join(self._sources)
        return cache_folder() / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        with contextlib.suppress(OSError):
            stored = self._path(sig, target_context.codegen()).read_bytes()
            digest, payload = stored[:32], stored[32:]
            if digest == hashlib.sha256(payload).digest():  # damaged machine code would crash
                return CompileResult._rebuild(target_context, *pickle.loads(payload))
        self._on_miss()
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        payload = serialize.dumps(cres._reduce())
        with contextlib.suppress(OSError):
            path = self._path(sig, cres.codegen)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, hashlib.sha256(payload).digest() + payload, durable=False)
