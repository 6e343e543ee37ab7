"""Asks an agent a frozen set of positions, and says what its moves lose. See docs/quiz.md."""

import contextlib
import json
import os
import threading
import warnings
from collections.abc import Callable, Generator, Iterator
from typing import Any

import msgspec
import numpy as np

from paynme_agents import base, costs
from paynme_agents._core.torch_state import seeded
from paynme_agents.arena._resuming import signatures
from paynme_agents.base import Agent, Factory, RowsFailedError
from paynme_agents.quiz._questions import Question, Quiz, load
from paynme_agents.quiz._result import Answer, Result
from paynme_agents.registry import AgentSpec, identify, is_built_in, name_of, resolve, source_of
from paynme_agents.session import context_of
from paynme_agents.text._answers import AnswerFile, BlockAnswers
from paynme_env import Game
from paynme_env._util import files
from paynme_env._util.checks import MAX_SEED, integer_array, shown, whole_number
from paynme_env._util.files import FilePath
from paynme_env._util.stored import Format
from paynme_env._util.text import all_lines
from paynme_env._util.threads import each_in_threads

__all__ = ["Answer", "Question", "Quiz", "Result", "load", "take"]


def take(
    agent: AgentSpec,
    quiz: Quiz | FilePath = "pay-me",
    questions: int | None = None,
    seed: int = 0,
    *,
    name: str | None = None,
    out: FilePath | None = None,
    progress: bool = False,
    confirm: Callable[[int, float], object] | None = None,
) -> Result:
    """Ask an agent each question, one a call, and weigh its answers.

    An agent that takes a `context` gets all that its seat has seen of the match, as a first call. A
    stateful one is made anew for each question. If it takes no context, it is first shown its
    seat's earlier positions, and its moves there are not used. A slow agent, such as a language
    model, is asked as many questions at once as its `concurrency` allows.

    An illegal move is a fault, and so is a language model's answer that stays unreadable after its
    retries. A fault counts as the question's worst move. Any error stops the quiz, so a server's
    failure is never scored.

    Args:
        agent: a name or a factory, as for `make_agent`.
        quiz: a quiz, or what `load` takes.
        questions: ask only the first so many.
        seed: the source of the agent's random numbers.
        name: what the result calls the agent.
        out: a file that gets each answer as it comes. If it has answers, only the other questions
            are asked. It is refused if the quiz, the agent or the seed differ. Its first line of
            JSON has those three, the `format` "paynme-quiz-answers" and the `version` 1. Each later
            line has a `version` and the fields of an `Answer`.
        progress: whether to show a progress bar on standard error.
        confirm: it is called with the requests that a language model is about to get, and about how
            many tokens their prompts have. It raises to stop the quiz.
    """
    from tqdm import tqdm

    quiz, factory = quiz if isinstance(quiz, Quiz) else load(quiz), resolve(agent)
    most, seed = len(quiz.questions), whole_number("seed", seed, 0, MAX_SEED)
    count = most if questions is None else whole_number("questions", questions, 1, most)
    if not isinstance(name, str | None):
        raise ValueError(f"name must be text, not {shown(name)}")
    identity, (signature,) = (
        identify(agent, quiz.rules, factory),
        signatures([source_of(agent)], [factory]),
    )
    called = identity.full_name if isinstance(agent, str) and is_built_in(agent) else name_of(agent)
    heading = _Heading(quiz.name, quiz.sha256, called, identity.weights_sha256, signature, seed)
    with _Sheet(quiz, heading, out).opened() as sheet:
        left = [index for index in range(count) if index not in sheet.answers]
        if confirm is not None and left and costs.is_asked_in_words(factory):
            confirm(len(left), len(left) * costs.questions_in_a_match(quiz.rules)[1])
        asking = _Asking(quiz, factory, name or called, seed, sheet).each(left)
        done = {"total": count, "initial": count - len(left)}
        with contextlib.closing(asking):
            for _ in tqdm(
                asking, "quiz", unit=" questions", leave=False, disable=not progress, **done
            ):
                pass
        return Result(quiz, name or called, identity, [sheet.answers[i] for i in range(count)])


# Keeping the answers


class _Heading(msgspec.Struct):
    quiz: str
    quiz_sha256: str
    agent: str
    weights_sha256: str | None
    signature: str | None  # of an agent that is code, or a language model
    seed: int


_HEADING = Format("a quiz's answers", _Heading, "paynme-quiz-answers")
_ANSWER = Format("an answer", Answer)
_LONGEST_LINE = 10**8


class _Sheet:
    """The answers so far. With a `path`, they are also lines of that file."""

    def __init__(self, quiz: Quiz, heading: _Heading, path: FilePath | None) -> None:
        self._quiz, self._heading, self._path = quiz, heading, path
        self._lock = threading.Lock()
        self.answers: dict[int, Answer] = {}
        self.attempts: AnswerFile | None = None
        """Beside that file: a model's calls, for the questions that a stop leaves half asked."""

    @contextlib.contextmanager
    def opened(self) -> Iterator["_Sheet"]:
        if (path := self._path) is None:
            yield self
            return
        files.check_writable(path)
        with files.claimed(files.hidden_beside(path, "lock"), f"another quiz is writing {path}"):
            self.attempts = AnswerFile(path)
            if os.path.exists(path) and os.path.getsize(path):
                self._read(path)
            else:
                self.attempts.remove()  # those of a file that was deleted
                files.write_atomically(path, json.dumps(_HEADING.to_dict(self._heading)) + "\n")
            yield self
            if len(self.answers) == len(self._quiz.questions):
                self.attempts.remove()

    def _read(self, path: FilePath) -> None:
        with open(path, "rb") as file:
            lines = all_lines(file, _LONGEST_LINE)
            _, first, _ = next(lines, (0, "", ""))
            self._check(_HEADING.from_json(first, path), path)
            for number, text, _ in lines:
                try:
                    answer = self._parsed(text, f"{path}, line {number},")
                except ValueError as error:
                    warnings.warn(f"{error}; it is left out", stacklevel=1)
                else:
                    self.answers.setdefault(answer.question, answer)

    def _check(self, began: _Heading, path: FilePath) -> None:
        now = self._heading
        if began.quiz_sha256 != now.quiz_sha256:
            differs = f"to another quiz, {began.quiz!r}"
        elif began.agent != now.agent:
            differs = f"of another agent, {began.agent!r}"
        elif (began.weights_sha256, began.signature) != (now.weights_sha256, now.signature):
            differs = f"of {began.agent!r} with other weights, code or settings"
        elif began.seed != now.seed:
            differs = f"for the seed {began.seed}"
        else:
            return
        raise ValueError(f"{path} holds the answers {differs}: go on with that, or name a new file")

    def _parsed(self, text: str, source: str) -> Answer:
        answer, questions = _ANSWER.from_json(text, source), self._quiz.questions
        is_asked = 0 <= answer.question < len(questions)
        if not is_asked or answer.move not in (None, *questions[answer.question].losses):
            raise ValueError(f"{source} is no answer to this quiz")
        return answer

    def add(self, answer: Answer) -> None:
        with self._lock:
            if self._path is not None:
                with open(self._path, "a+b", buffering=0) as file:
                    files.append_whole(file, f"{json.dumps(_ANSWER.to_dict(answer))}\n".encode())
            self.answers[answer.question] = answer


# Asking


class _Asking:
    def __init__(self, quiz: Quiz, factory: Factory, name: str, seed: int, sheet: _Sheet) -> None:
        self._quiz, self._factory, self._name, self._sheet = quiz, factory, name, sheet
        self._seeds = np.random.default_rng(seed).integers(2**31, size=len(quiz.questions)).tolist()
        self._concurrency = base.concurrency_of(factory)
        self._agent: Agent | None = None  # one that can serve the next question too

    def each(self, indices: list[int]) -> Generator[object, None, None]:
        """It yields once for each question that is answered and kept."""
        if self._concurrency:
            yield from each_in_threads(self._keep, indices, min(self._concurrency, len(indices)))
            return
        with seeded(self._seeds[0]):
            yield from map(self._keep, indices)

    def _keep(self, index: int, stop: threading.Event | None = None) -> None:
        game = self._quiz.questions[index].game()
        try:
            with BlockAnswers(self._sheet.attempts, str(index), forgiving=True).in_play():
                answer = self._answer(index, game)
        except (Exception, SystemExit) as error:
            kind = "" if isinstance(error, base.UnusableAgentError) else f"{type(error).__name__}: "
            cause = kind + str(error)[:500]
            raise ValueError(
                f"agent {self._name!r} failed at question {index + 1}: {cause}"
            ) from error
        self._sheet.add(answer)

    def _answer(self, index: int, game: Game) -> Answer:
        agent: Any = self._agent or base.made_by(self._factory, game.rules, self._seeds[index])
        reads, attempts = base.wants_context(agent), list[dict[str, Any]]()
        if not (self._concurrency or base.is_stateful(agent)):
            self._agent = agent
        if base.is_stateful(agent) and not reads:
            for before, _, _ in self._quiz.questions[index].record._moves():
                if before.player == game.player:
                    with contextlib.suppress(RowsFailedError):
                        _move(agent, before, reads)
        if hasattr(agent, "transcribe"):
            agent.transcribe = lambda slot, exchange: attempts.extend(exchange["attempts"])
        try:
            action = _move(agent, game, reads)
        except RowsFailedError as error:
            return Answer(index, None, str(error), attempts)
        try:
            game.step(action)
        except ValueError as refusal:
            return Answer(index, None, f"it played illegally: {refusal}", attempts)
        return Answer(index, game.rules.action_name(action), None, attempts)


def _move(agent: Agent, game: Game, reads: bool) -> int:
    seen = game.observe(game.player)[None], game.action_mask()[None]
    given = base.act(agent, *seen, context_of(game, game.player) if reads else None)
    return int(integer_array("its actions", given, (1,))[0])
