"""Keeps each answer of a model as it comes, so that a run that goes on pays for none again.

A run plays an unfinished block again from its start. The same answers lead to the same questions,
so each is found here until the place where the run stopped. A text agent finds its block's answers
through `IN_PLAY`, wherever inside another agent it sits.
"""

import collections
import contextlib
import contextvars
import hashlib
import json
import os
import threading
import warnings
import weakref
from collections.abc import Iterator
from typing import Any

import msgspec

from paynme_env._util.files import append_whole
from paynme_env._util.stored import Format
from paynme_env._util.text import all_lines


class Attempt(msgspec.Struct, kw_only=True):
    """One call of `ask`. With no `answer`, the call itself failed."""

    id: str
    answer: str | None = None
    action: int | None = None
    problem: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    model: str | None = None


class _Line(msgspec.Struct):
    block: str
    question: str
    number: int  # of the attempt, from 0
    attempt: Attempt


_FORMAT = Format("a kept answer", _Line, "paynme-answer")
_LONGEST_LINE = 10**8
_WRITERS: "weakref.WeakValueDictionary[str, AnswerFile]" = weakref.WeakValueDictionary()


class NotKept(BaseException):
    """A check has met a question with no stored answer. It passes through an agent's handlers."""


class AnswerFile:
    """The answers beside a result file. Nothing is read or written until a text agent plays."""

    def __init__(self, result: str | os.PathLike[str]) -> None:
        self.path = f"{os.path.realpath(result)}.answers.jsonl"
        self.is_whole = True
        self._lock = threading.Lock()
        self._blocks: dict[str, dict[str, dict[int, Attempt]]] | None = None
        _WRITERS[self.path] = self

    def of_block(self, block: str) -> dict[str, dict[int, Attempt]]:
        """What earlier runs kept, by question and by number."""
        with self._lock:
            if self._blocks is None:
                self._blocks = {}
                for line in self._lines():
                    questions = self._blocks.setdefault(line.block, {})
                    questions.setdefault(line.question, {})[line.number] = line.attempt
        return self._blocks.get(block, {})

    def _lines(self) -> Iterator[_Line]:
        with contextlib.suppress(FileNotFoundError), open(self.path, "rb") as file:
            for number, text, _ in all_lines(file, _LONGEST_LINE):
                try:
                    yield _FORMAT.from_json(text, f"{self.path}, line {number},")
                except ValueError as error:
                    self.is_whole = False
                    warnings.warn(f"{error}; it is left out", stacklevel=1)

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self.path)

    def add(self, line: _Line) -> None:
        """An answer that comes in after Ctrl-C is kept too, unless another run has taken over."""
        data = f"{json.dumps(_FORMAT.to_dict(line))}\n".encode()
        try:
            with self._lock, open(self.path, "a+b", buffering=0) as file:
                if _WRITERS.get(self.path, self) is self:
                    append_whole(file, data)
        except OSError as error:
            warnings.warn(f"could not keep answers in {self.path}: {error.strerror}", stacklevel=1)


class BlockAnswers:
    """The answers of one playing of one block.

    Args:
        forgiving: whether a fault is played on from. If not, the run stopped at it.
        may_ask: False in a check, which must cost nothing.
    """

    def __init__(
        self, file: AnswerFile | None, block: str, forgiving: bool, may_ask: bool = True
    ) -> None:
        self._file, self._block = file, block
        self.forgiving, self.may_ask = forgiving, may_ask
        self._times: collections.Counter[str] = collections.Counter()

    def key(self, *question: Any) -> str:
        """A question that comes again has another key, and so gets an answer of its own."""
        digest = hashlib.sha256(ascii(question).encode()).hexdigest()[:24]
        self._times[digest] += 1
        return f"{digest}-{self._times[digest]}"

    def kept(self, key: str) -> list[Attempt]:
        stored = self._file.of_block(self._block).get(key, {}) if self._file else {}
        return [stored[number] for number in sorted(stored)]

    def keep(self, key: str, number: int, attempt: Attempt) -> None:
        if self._file is not None:
            self._file.add(_Line(self._block, key, number, attempt))

    @property
    def has_all(self) -> bool:
        """Whether a question that is not kept was surely never asked."""
        return bool(self._file and self._file.of_block(self._block) and self._file.is_whole)

    @contextlib.contextmanager
    def in_play(self) -> Iterator[None]:
        token = IN_PLAY.set(self)
        try:
            yield
        finally:
            IN_PLAY.reset(token)


IN_PLAY: contextvars.ContextVar[BlockAnswers] = contextvars.ContextVar("answers")
