"""The files that grow with a run. One that fails costs neither the run nor the others."""

import collections
import contextlib
import json
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from paynme_agents.arena._plan import Block, Plan
from paynme_agents.arena._result import Result
from paynme_env._util import files
from paynme_env._util.files import Failures, FilePath
from paynme_env._util.text import all_lines
from paynme_env.records import Record

_SECONDS_BETWEEN_SAVES = 2.0
_LONGEST_LINE = 10**8
_RECORD = b'{"version":1,"rules":'  # how a line of records begins
_TRANSCRIPT = {"format": "paynme-transcript", "version": 1}


def check_new_file(path: FilePath, advice: str = "choose another name") -> None:
    files.check_writable(path)
    if os.path.lexists(path):
        raise ValueError(f"{path} exists, and the arena overwrites no matches: {advice}")


def _claimed(path: FilePath) -> contextlib.AbstractContextManager[None]:
    return files.claimed(files.hidden_beside(path, "lock"), f"another arena is writing {path}")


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
        with _claimed(self._path):
            if self._is_new:
                check_new_file(self._path, "resume it, or choose another name")
            files.remove_drafts(self._path)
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
        files.check_writable(path)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        start = json.dumps(_TRANSCRIPT)[:-2].encode()
        with _claimed(self._path):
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
                files.append_whole(self._file, f"{line}\n".encode())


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


class RecordFile:
    """Gets each block's records at once. It ends at the first block that fails.

    A run that goes on from the result `so_far` may go on with its own records too.
    """

    def __init__(
        self, path: FilePath, failures: Failures, plan: Plan, so_far: Result | None
    ) -> None:
        self._path, self._failures = os.fspath(path), failures
        self._plan, self._so_far = plan, so_far
        files.check_writable(path)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        with _claimed(self._path):
            if self._so_far is not None and os.path.isfile(self._path):
                os.truncate(self._path, self._length_in(self._so_far))
            else:
                check_new_file(self._path)
            with open(self._path, "a+b", buffering=0) as self._file:
                try:
                    yield
                except BaseException:  # a run that could not start leaves the name free
                    if not self._close():
                        with contextlib.suppress(OSError):
                            os.unlink(self._path)
                    raise
                self._close()

    def add(self, task: int, block: Block) -> None:
        if self._path in self._failures:
            return
        rules, lines = self._plan.rules, []
        agents = [self._plan.identities[agent] for agent in self._plan.table(task)]
        for (seed, names, places), scores, actions in zip(
            self._matches(task), _scores(block), block.actions or (), strict=True
        ):
            moves = [rules.action_names[action] for action in actions.tolist()]
            who = [agents[place] for place in places]
            lines.append(Record(rules, seed, names, moves, scores[places].tolist(), agents=who))
        with self._failures.noting(self._path):
            text = "".join(f"{line.to_json()}\n" for line in lines)
            files.append_whole(self._file, text.encode())

    def _matches(self, task: int) -> Iterator[tuple[int, tuple[str, ...], list[int]]]:
        """Each one's seed, and by seat the agents' names and their places at the table."""
        plan, table = self._plan, self._plan.table(task)
        for seed, rotations in zip(
            plan.deal_seeds(task).tolist(), plan.seating(task).tolist(), strict=True
        ):
            for places in rotations:
                yield seed, tuple(plan.names[table[place]] for place in places), places

    def _length_in(self, so_far: Result) -> int:
        """The bytes up to the last match that the result has. Those after it are played again.

        A result is saved less often than its records, so a killed run leaves more of these.
        """
        kept: collections.Counter[Any] = collections.Counter()
        for task, block in so_far._played.items():
            matches = zip(self._matches(task), _scores(block), strict=True)
            kept.update((seed, names, tuple(s[at].tolist())) for (seed, names, at), s in matches)
        rest = (task for task in range(self._plan.tasks) if task not in so_far._played)
        to_play = {(seed, names) for task in rest for seed, names, _ in self._matches(task)}
        length, is_own = 0, False
        with open(self._path, "rb") as file:
            for line in file:
                try:
                    record = Record.from_json(line.decode())
                except ValueError:
                    if is_own or (line[-1:] != b"\n" and _RECORD.startswith(line[: len(_RECORD)])):
                        continue
                    record = None
                match = record and (record.seed, tuple(record.players), tuple(record.scores))
                if not (record and match and record.rules == self._plan.rules) or not (
                    kept[match] or match[:2] in to_play
                ):
                    raise ValueError(
                        f"{self._path} exists, and holds something else than this run's matches: "
                        "choose another name"
                    )
                is_own = True
                if kept[match]:
                    kept[match] -= 1
                    length = file.tell()
        return length

    def _close(self) -> int:
        """Returns the file's size."""
        size = self._file.seek(0, os.SEEK_END)
        try:
            with self._file:
                os.fsync(self._file.fileno())
        except OSError as error:
            self._failures.setdefault(self._path, error)
        return size


def _scores(block: Block) -> Any:
    """(matches, places at the table)."""
    return block.scores.reshape(-1, block.scores.shape[-1])
