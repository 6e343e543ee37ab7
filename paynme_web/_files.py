"""Files of records to replay: those that the command line named, and those sent from the page."""

import contextlib
import functools
import hashlib
import io
import itertools
import re
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

from paynme_env._util.checks import shown
from paynme_env._util.files import write_atomically
from paynme_env._util.text import LineError, all_lines
from paynme_env.records import Record
from paynme_env.records._record import parsed
from paynme_env.render._scene import plain_name

UPLOAD_LIMIT = 64 * 2**20
LONGEST_RECORD = 2**21  # about 150,000 moves
PAGE_SIZE = 20
_FIRST_LINES = 100  # a file with no record among them is no file of records
MATCH_NAME = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)

# The refusals that the page tells apart. Any other `ValueError` is shown as it is.


class NotFoundError(ValueError):
    """No such match or file."""


class StaleError(ValueError):
    """The match has moved on since the page last saw it."""


class HiddenError(ValueError):
    """It would show cards of an unfinished match, and the player has not confirmed that."""


class TooLargeError(ValueError):
    """A request's body is over its limit."""


class Files:
    """The page knows a file by a key, never by its path. Each is read a line at a time."""

    def __init__(self, folder: Path, named: Sequence[Path]) -> None:
        self._uploads = folder / "opened"
        for path in named:
            if path.exists() and not path.is_file():
                raise ValueError(f"{path} is no plain file of records")
            with path.open("rb") as file:
                first_record(file, str(path))
        self._named = [path for path in named if not _is_own_match(path.resolve(), folder)]

    def listed(self) -> list[dict[str, Any]]:
        return [{"file": key, "name": _title(path)} for key, path in self._paths().items()]

    def keep(self, name: str, data: bytes) -> str:
        """Store an upload, and return its key."""
        stem = re.sub(r"[^A-Za-z0-9_-]+", "-", name.removesuffix(".jsonl")).strip("-")[:40]
        first_record(io.BufferedReader(io.BytesIO(data)), stem or "the file")
        path = self._uploads / f"{stem or 'records'}.{hashlib.sha256(data).hexdigest()[:8]}.jsonl"
        self._uploads.mkdir(exist_ok=True)
        if self._uploads.is_symlink() or path.is_symlink():
            raise ValueError(f"{path} leads out of the folder of matches")
        write_atomically(path, data)
        return _key(path)

    def page(self, key: str, start: int) -> tuple[str, int, list[Record | str]]:
        """The file's name, its number of matches, and some of them. A bad one is its fault."""
        path, found = self._path(key), list[Record | str]()
        with contextlib.closing(_lines(path)) as lines:
            for line, text, damage in itertools.islice(lines, start, start + PAGE_SIZE):
                try:
                    found.append(parsed(text, damage))
                except ValueError as error:
                    found.append(f"line {line}: {error}")
        return _title(path), _count(path), found

    def record(self, key: str, index: int) -> Record:
        path = self._path(key)
        return _record(path, _stamp(path), index)

    def _paths(self) -> dict[str, Path]:
        sent = [path for path in sorted(self._uploads.glob("*.jsonl")) if not path.is_symlink()]
        return {_key(path): path for path in (*self._named, *sent)}

    def _path(self, key: str) -> Path:
        if (path := self._paths().get(key)) is None:
            raise NotFoundError(f"no file {shown(key)} is open")
        return path


def _is_own_match(path: Path, folder: Path) -> bool:
    """Those are listed anyway, and keep their cards hidden."""
    is_named_so = path.suffix == ".jsonl" and MATCH_NAME.fullmatch(path.stem) is not None
    return path.parent == folder.resolve() and is_named_so and _count(path) == 1


def _key(path: Path) -> str:
    return hashlib.sha256(bytes(path.absolute())).hexdigest()[:12]


def _title(path: Path) -> str:
    return plain_name(re.sub(r"\.[0-9a-f]{8}(?=\.jsonl$)", "", path.name))


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_mtime_ns, path.stat().st_size


def first_record(file: io.BufferedReader, name: str) -> Record:
    """If there is none, the first line's fault is raised."""
    faults = []
    for line, text, damage in itertools.islice(all_lines(file, LONGEST_RECORD), _FIRST_LINES):
        try:
            return parsed(text, damage)
        except ValueError as error:
            faults.append(LineError(name, line, str(error)))
    raise faults[0] if faults else ValueError(f"{name} holds no match")


def _lines(path: Path) -> Generator[tuple[int, str, str], None, None]:
    with path.open("rb") as file:
        yield from all_lines(file, LONGEST_RECORD)


def _count(path: Path) -> int:
    return _counted(path, _stamp(path))


@functools.lru_cache(maxsize=64)
def _counted(path: Path, stamp: object) -> int:
    return sum(1 for _ in _lines(path))


@functools.lru_cache(maxsize=16)
def _record(path: Path, stamp: object, index: int) -> Record:
    with contextlib.closing(_lines(path)) as lines:
        for _, text, damage in itertools.islice(lines, index, None):
            return parsed(text, damage)
    raise NotFoundError(f"{_title(path)} has no match {index + 1}")
