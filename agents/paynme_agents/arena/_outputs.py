"""The files that grow with a run. One that fails costs neither the run nor the others."""

import contextlib
import json
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from paynme_agents.arena._plan import Block
from paynme_agents.arena._result import Result
from paynme_env._util.files import (
    Failures,
    append_whole,
    check_writable,
    claimed,
    hidden_beside,
    remove_drafts,
)
from paynme_env._util.text import all_lines

FilePath = str | os.PathLike[str]
_SECONDS_BETWEEN_SAVES = 2.0
_LONGEST_LINE = 10**8
_TRANSCRIPT = {"format": "paynme-transcript", "version": 1}


def check_new_file(path: FilePath, advice: str = "choose another name") -> None:
    check_writable(path)
    if os.path.lexists(path):
        raise ValueError(f"{path} exists, and the arena overwrites no matches: {advice}")


class Output(Protocol):
    def opened(self) -> contextlib.AbstractContextManager[None]:
        """Holds the file for this run alone. It raises before any play, and never after."""

    def add(self, task: int, block: Block) -> None:
        """Takes each block as it is kept. A failure is noted, not raised."""


class ResultFile:
    """The result so far: replaced `always`, or else for at most a twentieth of the time."""

    def __init__(
        self,
        path: FilePath,
        failures: Failures,
        result: Callable[[], Result],
        is_new: bool,
        always: bool,
    ) -> None:
        self._path, self._failures, self._result, self._is_new = path, failures, result, is_new
        self._always, self._next_save = always, 0.0

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        with claimed(hidden_beside(self._path, "lock"), f"another arena is writing {self._path}"):
            if self._is_new:
                check_new_file(self._path, "resume it, or choose another name")
            remove_drafts(self._path)
            self._result().save(self._path)
            self._next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
            try:
                yield
            finally:
                self._save()

    def add(self, task: int, block: Block) -> None:
        if self._always or time.monotonic() > self._next_save:
            self._save()

    def _save(self) -> None:
        started = time.monotonic()
        with self._failures.noting(self._path):
            self._result().save(self._path)
        now = time.monotonic()
        self._next_save = now + max(_SECONDS_BETWEEN_SAVES, 20 * (now - started))


class TranscriptFile:
    """A line for each move that a language model was asked for, written at once, by any thread.

    An earlier run's transcripts are kept, and the new ones follow them. A call that the file has
    already is left out, so a run that goes on from kept answers adds none twice.
    """

    def __init__(self, path: FilePath, failures: Failures) -> None:
        self._path, self._failures, self._lock = os.fspath(path), failures, threading.Lock()
        self._calls: set[str] = set()
        check_writable(path)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        lock, start = hidden_beside(self._path, "lock"), json.dumps(_TRANSCRIPT)[:-2].encode()
        with claimed(lock, f"another arena is writing {self._path}"):
            if os.path.exists(self._path) and not os.path.isfile(self._path):
                raise ValueError(f"{self._path} is no plain file, so it cannot hold transcripts")
            with open(self._path, "a+b", buffering=0) as self._file:
                self._file.seek(0)
                head = self._file.read(len(start))
                first = head.partition(b"\n")[0]  # it may have been cut off
                if head and not (len(first) > 1 and start.startswith(first)):
                    raise ValueError(f"{self._path} holds something else than transcripts")
                self._file.seek(0, os.SEEK_END)
                self._calls = _calls_in(self._path)
                try:
                    yield
                finally:
                    with self._lock:
                        self._file.close()

    def add(self, task: int, block: Block) -> None:
        """Its lines came earlier."""

    def write(self, exchange: dict[str, Any]) -> None:
        calls = [call for call in exchange["attempts"] if call["id"] not in self._calls]
        line = json.dumps(_TRANSCRIPT | exchange | {"attempts": calls})
        with self._lock, self._failures.noting(self._path):
            if calls and not self._file.closed:  # an answer may still come in after Ctrl-C
                append_whole(self._file, f"{line}\n".encode())


def _calls_in(path: str) -> set[str]:
    """The ids of the calls on a transcript's whole lines."""
    found: set[str] = set()
    with open(path, "rb") as file:
        for number, line, _ in all_lines(file, _LONGEST_LINE):
            try:
                found.update(call["id"] for call in json.loads(line)["attempts"] if "id" in call)
            except (ValueError, LookupError, TypeError, RecursionError):
                warnings.warn(f"{path}, line {number}, is damaged; it is left out", stacklevel=1)
    return found


class LinesFile:
    """A new file that gets each block's lines at once. It ends at the first block that fails."""

    def __init__(
        self, path: FilePath, failures: Failures, lines: Callable[[int, Block], Iterable[str]]
    ) -> None:
        self._path, self._failures, self._lines = os.fspath(path), failures, lines

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        try:
            self._file = open(self._path, "xb", buffering=0)  # noqa: SIM115
        except FileExistsError:
            check_new_file(self._path)
            raise
        try:
            yield
        except BaseException:  # a run that could not start leaves the name free
            if not self._close():
                with contextlib.suppress(OSError):
                    os.unlink(self._path)
            raise
        self._close()

    def add(self, task: int, block: Block) -> None:
        if self._path not in self._failures:
            with self._failures.noting(self._path):
                text = "".join(f"{line}\n" for line in self._lines(task, block))
                append_whole(self._file, text.encode())

    def _close(self) -> int:
        """Returns the file's size."""
        size = self._file.tell()
        try:
            with self._file:
                os.fsync(self._file.fileno())
        except OSError as error:
            self._failures.setdefault(self._path, error)
        return size
