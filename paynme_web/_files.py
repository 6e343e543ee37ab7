"""Files of records to replay: those that the command line named, and those sent from the page."""

import contextlib
import functools
import hashlib
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from paynme_env._util.files import write_atomically
from paynme_env._util.text import LineError, all_lines, printable
from paynme_env.records import Record
from paynme_env.records._record import parsed
from paynme_web._plain import reading_a_match

UPLOAD_LIMIT = 64 * 2**20
LONGEST_RECORD = 2**21  # about 150,000 moves
_Line = tuple[int, str, str]  # its number, its text, and its damage if any
_FIRST_LINES = 100  # a file with no record among them is no file of records
MATCH_NAME = re.compile(r"[A-Za-z0-9][\w-]{0,63}", re.ASCII)
_COPY = re.compile(r"(.+)\.[0-9a-f]{8}\.jsonl")  # the name of an upload, with its hash

# The refusals that the page tells apart. Any other `ValueError` is shown as it is.


class NotFoundError(ValueError):
    """No such match or file."""


class StaleError(ValueError):
    """The match has moved on since the page last saw it."""


class HiddenError(ValueError):
    """It would show cards of an unfinished match, and the player has not confirmed that."""


class TooLargeError(ValueError):
    """A request's body is over its limit."""


class Opened(NamedTuple):
    """A file as it is now: once it has changed, it is another. It is read a line at a time."""

    path: Path
    time: float
    size: int

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(path, path.stat().st_mtime, path.stat().st_size)

    @contextlib.contextmanager
    def lines(self, first: int = 0, end: int | None = None) -> Iterator[Iterator[_Line]]:
        with self.path.open("rb") as file:
            yield itertools.islice(all_lines(file, LONGEST_RECORD), first, end)


class Files:
    """The page knows a file by a key, never by its path."""

    def __init__(self, folder: Path, named: Sequence[Path]) -> None:
        self._uploads = folder / "opened"
        for path in named:
            if path.exists() and not path.is_file():
                raise ValueError(f"{path} is no plain file of records")
            with path.open("rb") as file:
                first_record(file, str(path))
        self._named = [path for path in named if not _is_own_match(path.resolve(), folder)]
        self._closed: set[str] = set()

    def listed(self) -> list[dict[str, Any]]:
        paths, names = self._paths(), self._names()
        return [
            {
                "file": key,
                "name": names[key],
                "copy": self._is_copy(path),
                "time": path.stat().st_mtime,
                "size": path.stat().st_size,
            }
            for key, path in paths.items()
        ]

    def keep(self, name: str, data: bytes) -> str:
        """Store an upload, and return its key."""
        stem = re.sub(r"[^\w-]+", "-", name.removesuffix(".jsonl")).strip("-")[:40]
        first_record(io.BufferedReader(io.BytesIO(data)), stem or "the file")
        path = self._uploads / f"{stem or 'records'}.{hashlib.sha256(data).hexdigest()[:8]}.jsonl"
        self._uploads.mkdir(exist_ok=True)
        if self._uploads.is_symlink() or path.is_symlink():
            raise ValueError(f"{path} leads out of the folder of matches: remove that link")
        write_atomically(path, data)
        self._closed.discard(_key(path))
        return _key(path)

    def remove(self, key: str) -> None:
        """Only the table's own copy is deleted. Any other file just leaves the list."""
        if (path := self._paths().get(key)) is not None:
            if self._is_copy(path):
                path.unlink(missing_ok=True)
            self._closed.add(key)

    def opened(self, key: str) -> Opened:
        if (path := self._paths().get(key)) is None:
            raise NotFoundError("that file is no longer open: open it again under Matches")
        return Opened.at(path)

    def name(self, key: str) -> str:
        return self._names()[key]

    def record(self, key: str, index: int) -> Record:
        return _record(self.opened(key), index)

    def _paths(self) -> dict[str, Path]:
        """The named files, and then the copies, the oldest first."""
        sent = [path for path in self._uploads.glob("*.jsonl") if not path.is_symlink()]
        sent.sort(key=lambda path: (path.stat().st_mtime_ns, path))
        there = {_key(path): path for path in (*self._named, *sent) if path.is_file()}
        return {key: path for key, path in there.items() if key not in self._closed}

    def _is_copy(self, path: Path) -> bool:
        is_named = any(own.resolve() == path.resolve() for own in self._named)
        return not (is_named or self._uploads.is_symlink()) and bool(_COPY.fullmatch(path.name))

    def _names(self) -> dict[str, str]:
        """No two are alike: a named file gets its folders, and a copy gets a number."""
        names = dict[str, str]()
        for key, path in self._paths().items():
            copy = _COPY.fullmatch(path.name)
            name = printable(f"{copy[1]}.jsonl" if copy else _tail(path, self._named))
            numbered = itertools.chain([name], (f"{name} ({n})" for n in itertools.count(2)))
            names[key] = next(each for each in numbered if each not in names.values())
        return names


def _tail(path: Path, among: Sequence[Path]) -> str:
    """The shortest end of a path that none of the others has."""
    own, size = path.absolute().parts, 1
    others = {other.absolute().parts for other in among} - {own}
    while any(other[-size:] == own[-size:] for other in others):
        size += 1
    return Path(*own[-size:]).as_posix()


def _is_own_match(path: Path, folder: Path) -> bool:
    """Those are listed anyway, and keep their cards hidden."""
    is_named_so = path.suffix == ".jsonl" and MATCH_NAME.fullmatch(path.stem) is not None
    return path.parent == folder.resolve() and is_named_so and count(Opened.at(path)) == 1


def _key(path: Path) -> str:
    return hashlib.sha256(bytes(path.absolute())).hexdigest()[:12]


def first_record(file: io.BufferedReader, name: str) -> Record:
    """If there is none, the first line's fault is raised."""
    faults = []
    for line, text, damage in itertools.islice(all_lines(file, LONGEST_RECORD), _FIRST_LINES):
        try:
            return parsed(text, damage)
        except ValueError as error:
            faults.append(LineError(name, line, str(error)))
    raise faults[0] if faults else ValueError(f"“{name}” is empty: open a file of matches")


@functools.lru_cache(maxsize=64)
def count(file: Opened) -> int:
    with file.lines() as lines:
        return sum(1 for _ in lines)


@functools.lru_cache(maxsize=16)
def _record(file: Opened, index: int) -> Record:
    with file.lines(index) as lines, reading_a_match():
        for _, text, damage in lines:
            return parsed(text, damage)
    raise NotFoundError(f"the file has no match {index + 1}: choose one from its list")
