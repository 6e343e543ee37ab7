"""Files of named arrays and JSON facts, as safetensors, with a kind and a format version."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from paynme_env._support.files import write_atomically

FORMAT_VERSION = 1


def _digest(arrays: Mapping[str, NDArray[Any]]) -> str:
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()


def write_tensors(
    path: Path, kind: str, facts: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    header = json.dumps(
        {"format": kind, "version": FORMAT_VERSION, "sha256": _digest(arrays), **facts}
    )
    write_atomically(path, safetensors.numpy.save(dict(arrays), {"paynme": header}))


def check_format(path: Path, kind: str, facts: Any) -> None:
    if not isinstance(facts, dict) or facts.get("format") != kind:
        raise ValueError(f"{path} is no {kind}")
    if facts.get("version") != FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {facts.get('version')!r}, and this paynme reads "
            f"version {FORMAT_VERSION}: upgrade it"
        )


def read_tensors(path: Path, kind: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    if not path.is_file():
        raise ValueError(f"{path} is missing: this is no run folder, or a damaged one")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            facts = json.loads((file.metadata() or {}).get("paynme", "null"))
            arrays = {name: file.get_tensor(name) for name in list(file.keys())}
    except (safetensors.SafetensorError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    check_format(path, kind, facts)
    if facts.get("sha256", _digest(arrays)) != _digest(arrays):
        raise ValueError(f"{path} is damaged: its numbers are not those that were saved")
    return facts, arrays
