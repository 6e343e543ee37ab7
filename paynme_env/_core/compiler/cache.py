"""Keeps compiled kernels on disk. Whatever goes wrong here costs only a compilation.

Each unit is one file, named by a hash of everything its code depends on and written atomically.
There is no index, so any number of processes and checkouts can share a folder.
"""

import contextlib
import hashlib
import os
import pickle
from pathlib import Path

import numba
import platformdirs

from paynme_env._core.compiler.unit import Unit
from paynme_env._util.files import write_atomically

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path | None:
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
    if folder := cache_folder():
        with contextlib.suppress(Exception):  # unpickling can raise anything
            stored = (folder / f"{name}.kernel").read_bytes()
            checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(name, payload):  # damaged machine code would crash
                unit: Unit = pickle.loads(payload)
                return unit
    return None


def write(name: str, unit: Unit) -> None:
    if folder := cache_folder():
        # Pickling fails for a type that has no importable name, such as a local NamedTuple.
        with contextlib.suppress(OSError, pickle.PicklingError, AttributeError):
            payload = pickle.dumps(unit)
            folder.mkdir(parents=True, exist_ok=True)
            content = _checksum(name, payload) + payload
            write_atomically(folder / f"{name}.kernel", content, durable=False)
