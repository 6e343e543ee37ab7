"""Files of named arrays and JSON facts, as safetensors, with a format and a checksum."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from paynme_env._support.checks import shown
from paynme_env._support.files import write_atomically
from paynme_env._support.stored import Format, Schema


def features_name(kind: str, version: int, names: Sequence[str]) -> str:
    """A short name for a network's inputs, which changes with any of them or their order."""
    return f"{kind}-v{version}-{hashlib.sha256(' '.join(names).encode()).hexdigest()[:8]}"


def other_features(path: Path, stored: object, own: str) -> ValueError:
    return ValueError(
        f"{path} was fitted to the features {shown(stored)}, and this paynme makes {own!r}"
    )


def checksum(arrays: Mapping[str, NDArray[Any]]) -> str:
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()


def write_tensors(
    path: Path, kind: Format[Schema], facts: Schema, arrays: Mapping[str, NDArray[Any]]
) -> None:
    header = json.dumps(kind.header() | {"sha256": checksum(arrays)} | kind.to_dict(facts))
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
    if "sha256" not in fields:
        raise ValueError(f"{path} is damaged: it has no checksum")
    if fields["sha256"] != checksum(arrays):
        raise ValueError(f"{path} is damaged: its numbers are not those that were saved")
    return kind.from_dict(fields, path), arrays
