"""Files of named arrays and JSON facts, as safetensors, with a format and a checksum."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from paynme_env._support.files import write_atomically
from paynme_env._support.stored import Format, Schema


def _digest(arrays: Mapping[str, NDArray[Any]]) -> str:
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()


def write_tensors(
    path: Path, kind: Format[Schema], facts: Schema, arrays: Mapping[str, NDArray[Any]]
) -> None:
    header = json.dumps(kind.header() | {"sha256": _digest(arrays)} | kind.to_dict(facts))
    write_atomically(path, safetensors.numpy.save(dict(arrays), {"paynme": header}))


def read_tensors(path: Path, kind: Format[Schema]) -> tuple[Schema, dict[str, NDArray[Any]]]:
    if not path.is_file():
        raise ValueError(f"{path} is missing: this is no run folder, or a damaged one")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = (file.metadata() or {}).get("paynme", "{}")
            arrays = {name: file.get_tensor(name) for name in list(file.keys())}
    except (safetensors.SafetensorError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    fields = kind.parse(header, path)
    if "sha256" in fields and fields["sha256"] != _digest(arrays):
        raise ValueError(f"{path} is damaged: its numbers are not those that were saved")
    return kind.from_dict(fields, path), arrays
