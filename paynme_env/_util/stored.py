"""Stored formats, each with a version: JSON with a typed schema, and files of named arrays.

A schema is a `msgspec.Struct`. It passes over fields that it does not name, so a field with a
default can be added without a new version. The text itself goes through `json`, which takes what
msgspec's parser refuses: NaN, and half a surrogate pair in a name.
"""

import dataclasses
import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from paynme_env._util.checks import shown
from paynme_env._util.files import write_atomically

Schema = TypeVar("Schema", bound=msgspec.Struct)


class NewerFormatError(ValueError):
    """What a later paynme wrote. It is not damaged, and an upgrade reads it."""


@dataclasses.dataclass(frozen=True)
class Format(Generic[Schema]):
    """A JSON object with its `version`, its `format` if it has a `name`, and a schema's fields."""

    title: str  # for messages, as in "is not an arena result"
    schema: type[Schema]
    name: str | None = None
    version: int = 1
    strict: bool = True  # if not, a number may be written as text, and a whole one as 1.0

    def header(self) -> dict[str, Any]:
        return ({"format": self.name} if self.name else {}) | {"version": self.version}

    def to_dict(self, stored: Schema) -> dict[str, Any]:
        """Ready for `json.dumps`."""
        return self.header() | msgspec.to_builtins(stored, enc_hook=_as_builtin)

    def from_json(self, text: str | bytes, source: object) -> Schema:
        """`source` is what a message calls the text, such as its file's path."""
        return self.from_dict(self.parse(text, source), source)

    def parse(self, text: str | bytes, source: object) -> dict[str, Any]:
        """Every field, of which only the format and the version are checked."""
        try:
            fields = _json_object(text)
        except ValueError as error:
            raise ValueError(f"{source} is damaged, or is not {self.title}: {error}") from None
        if self.name and fields.get("format") != self.name:
            raise ValueError(f'{source} is not {self.title}: its "format" is not "{self.name}"')
        if "version" not in fields:
            raise ValueError(f'{source} is not {self.title}: "version" is missing')
        if (version := fields["version"]) != self.version:
            cause = (
                f"{source} has format version {shown(version)}; this paynme reads {self.version}"
            )
            if isinstance(version, int) and version > self.version:
                raise NewerFormatError(f"{cause}: upgrade it")
            raise ValueError(cause)
        return fields

    def from_dict(self, fields: dict[str, Any], source: object) -> Schema:
        try:
            return msgspec.convert(fields, self.schema, strict=self.strict)
        except ValueError as error:
            raise ValueError(f"{source} is damaged: {error}") from None


def _as_builtin(value: object) -> Any:
    """A subclass of text or of a number, such as NumPy's, which msgspec does not write."""
    return json.loads(json.dumps(value))


def _json_object(text: str | bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in error.doc.strip() else ""
        where = f"{line}character {error.colno}"
        raise ValueError(f"it is cut off or is not JSON ({error.msg}: {where})") from None
    except UnicodeDecodeError:
        raise ValueError("it is not text in UTF-8") from None
    except (RecursionError, ValueError):
        raise ValueError("it is nested too deeply, or holds a huge number") from None
    if not isinstance(value, dict):
        raise ValueError(f"it must be a JSON object, not {shown(value)}")
    return value


# Files of named arrays: safetensors, with a format and a checksum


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
