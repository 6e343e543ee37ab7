"""What a language model is told, and the agent that asks it and plays its answers."""

import contextlib
import json
import secrets
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents import base
from paynme_agents._core.scripted import check_masks
from paynme_agents._core.signature import signature_of
from paynme_agents.base import Context, Factory, RowsFailedError, UnusableAgentError
from paynme_agents.text._answers import IN_PLAY, Attempt, BlockAnswers, NotKept
from paynme_agents.text._reading import last_move
from paynme_env import Event, Game, IllegalActionError
from paynme_env._core.state import OVER
from paynme_env._rulebook import seat_name
from paynme_env._util.checks import shown, whole_number
from paynme_env._util.threads import each_in_threads
from paynme_env.rules import Rules, checked_rules, compiled

# The prompt:

_MOST_EVENTS = 80  # of the round in play; the position sums up the earlier ones
_MOST_QUOTED = 300  # characters of an answer that failed
_HOW_TO_ANSWER = (
    "Seats are counted from you: seat +1 plays after you. You may think first. "
    'End with one line that has "Move:" and then exactly one of the moves listed last.'
)
PROMPT_SINCE = "0.3"  # the release that last changed these words: a resumed run warns of a change


def prompt(
    rules: Rules,
    events: Sequence[Event],
    observation: NDArray[Any],
    legal: Sequence[int],
    failed: Sequence[tuple[str, str]] = (),
) -> str:
    """`failed` has each earlier answer to this position, and what was wrong with it.

    What changes least comes first, since a server caches only a prompt's beginning.
    """
    parts = [
        f"You are playing {rules.title}. Play to win the match.",
        f"RULES\n{rules.explain()}",
        f"YOUR ANSWER\n{_HOW_TO_ANSWER}",
        f"HISTORY\n{_history(events)}" if events else "",
        f"POSITION\n{rules.describe(observation)}",
        *(f"You answered {_quoted(answer)}, but {problem}." for answer, problem in failed),
        "\n".join(["Your legal moves:", *map(rules.action_name, legal)]) if legal else "",
    ]
    return "\n\n".join(filter(None, parts))


def _quoted(answer: str) -> str:
    """On one line. Half a character, as in an answer that was cut off, could not be sent."""
    return json.dumps(answer[-_MOST_QUOTED:].encode(errors="replace").decode(), ensure_ascii=False)


def _history(events: Sequence[Event]) -> str:
    """Of an earlier round only the scores still matter."""
    dealt = max(place for place, event in enumerate(events) if event.action is None)
    lines = [
        f"Round {result.number}: "
        + ", ".join(f"{seat_name(seat)} scored {n}" for seat, n in enumerate(result.scores))
        + "."
        for event in events[:dealt]
        if (result := event.result)
    ]
    deal, *moves = map(str, events[dealt:])
    left_out = [f"({len(moves) - _MOST_EVENTS} moves are left out.)"] * (len(moves) > _MOST_EVENTS)
    return "\n".join([*lines, deal, *left_out, *moves[-_MOST_EVENTS:]])


def read_answer(
    rules: Rules, observation: NDArray[Any], legal: Sequence[int], answer: str
) -> tuple[int | None, str | None]:
    """The legal action that an answer concludes with, or else what is wrong with it."""
    if isinstance(answer, Answer) and answer.unfinished:
        return None, answer.unfinished
    action = last_move(rules, answer)
    if action is None:
        return None, "no move can be read at the end of that"
    if action in legal:
        return action, None
    try:
        Game.from_observation(rules, observation, seed=0).step(action)
    except IllegalActionError as refusal:
        return None, str(refusal)
    return None, f"`{rules.action_name(action)}` is not among the moves listed"


class Histories(dict[int, list[Event]]):
    """What each slot has seen of its match."""

    def extend(self, context: Context) -> list[int]:
        """Gives the context's slots."""
        slots = context.slot.tolist()
        for slot, is_first, events in zip(slots, context.is_first, context.events, strict=True):
            self[slot] = [*([] if is_first else self[slot]), *events]
        return slots


# The agent:

MAX_RETRIES = 100
Ask = Callable[[str], str]
_TRANSCRIBED = ("answer", "problem", "prompt_tokens", "completion_tokens", "model", "id")


class Answer(str):
    """Text that knows its cost. `ask` may return one, for the transcripts."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    model: str | None = None
    """The model that the server says has answered."""
    unfinished: str | None = None
    """Why the text broke off, in words, if it did. No move is played from it."""


def text_agent(ask: Ask, retries: int = 1, concurrency: int = 8) -> Factory:
    """A factory of agents that put each position to `ask(prompt) -> answer`.

    Only an answer's conclusion is played. That is the move that it marks, as with `Move:`,
    `Final answer:` or a JSON field `move`. With no mark, it is the one move that the last sentence
    states. Thinking is never read, whether in a field of its own or between tags such as `<think>`.
    Ordinary English will do, in any case and markup:

    - "Discard 7♥ and knock." plays `knock 7H`.
    - "Lay down the 7, 8, 9 and 10 of hearts." plays `meld 7H 8H 9H 10H`.
    - "I meld 7H 8H 9H. Then I discard KD." plays nothing, since it has two moves.
    - "Move: discard 9S. Wait, that breaks my pair." plays nothing, since it is taken back.
    - A refusal plays nothing. Nor does an answer that the token limit cut off.

    When the retries run out, the move is a fault. If a run stopped there and is resumed, the model
    is told what was wrong and has `retries + 1` more tries. With `on_fault="random"` it is not
    asked.

    A run with `out` keeps each answer as it comes. After `kill -9`, only the open questions are
    lost. An answer serves only its own match and move, so the same prompt in another match is asked
    anew. A line of that file has the `format` "paynme-answer", the `version` 1, its `block` and
    `question`, and an `attempt` with its `number`.

    A transcript gets a line of JSON for each move that was asked for, as soon as it is answered:

    - `format` and `version`: "paynme-transcript" and 1.
    - `agent`, `opponents` and `rules`: who was asked, the others at the table, and their game.
    - `deal`, `seed`, `seat` and `move`: where. `seed` is the match's, and `move` counts from 1.
    - `action` and `retries`: the move that was read, or null, and how often it was asked again.
    - `attempts`: each call's `id`, `prompt`, `answer`, `problem`, `model`, `prompt_tokens` and
      `completion_tokens`. A call that failed has no `answer`, and its error is the `problem`.

    Each call is in the transcript once. If a run stopped in the middle of a move, the later calls
    are on a second line.

    Args:
        ask: returns text, or an `Answer` with token counts. Whatever it raises stops a run, as an
            `UnusableAgentError`. Give it an `identity` attribute that names the model and its
            settings. Without one, stored runs know it by its code and the data that this reads.
        retries: how often an unreadable or illegal answer is explained, and asked for again.
        concurrency: the most calls of `ask` at once, from threads, by all the factory's agents.
    """
    return TextFactory(ask, retries, concurrency)


class TextFactory:
    def __init__(self, ask: Ask, retries: int, concurrency: int) -> None:
        if not callable(ask):
            raise ValueError(f"ask must be a function from a prompt to text, not {shown(ask)}")
        self.func = ask  # under the name that a partial has, so that results name it
        self.retries = whole_number("retries", retries, 0, MAX_RETRIES)
        self.concurrency = whole_number("concurrency", concurrency, 1, base.MAX_CONCURRENCY)
        self.identity = signature_of(ask) + (f", retries={retries}" if retries != 1 else "")
        self.turns = threading.Semaphore(self.concurrency)

    def __call__(self, rules: Rules, seed: int | None = 0) -> "_TextAgent":
        return _TextAgent(self, checked_rules(rules))

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.func, self.retries, self.concurrency
        return TextFactory, arguments, {"identity": self.identity}


class _Question(NamedTuple):
    slot: int
    events: list[Event]
    observation: NDArray[Any]
    legal: list[int]
    answers: BlockAnswers
    key: str


class _TextAgent:
    def __init__(self, factory: TextFactory, rules: Rules) -> None:
        self.rules, self._factory = rules, factory
        self.transcribe: Callable[[int, dict[str, Any]], None] | None = None
        """If set, it is given the slot and the exchange of each move that was asked for."""
        self._events = Histories()

    def act(
        self, observation: ArrayLike, action_mask: ArrayLike, context: Context | None = None
    ) -> NDArray[np.int64]:
        """With no context the prompts have no history. A forced move is not asked for."""
        allowed = base.checked_mask(self.rules, observation, action_mask)
        rows = compiled(self.rules).layout.checked(observation)
        check_masks(self.rules, rows, allowed)
        slots = range(len(rows)) if context is None else self._events.extend(context)
        events = Histories() if context is None else self._events
        actions, finished = allowed.argmax(axis=1), self.rules.decode(rows).phase == OVER
        asked = np.flatnonzero((np.count_nonzero(allowed, axis=1) > 1) & ~finished).tolist()
        answers, questions = IN_PLAY.get(None) or BlockAnswers(None, "", forgiving=False), []
        for i in asked:
            slot, legal = slots[i], allowed[i].nonzero()[0].tolist()
            seat = None if context is None else slot
            key = answers.key(self._factory.identity, seat, rows[i].tolist(), legal)
            questions.append(_Question(slot, events.get(slot, []), rows[i], legal, answers, key))
        threads, causes = min(len(asked), self._factory.concurrency), {}
        with contextlib.closing(each_in_threads(self._move, questions, threads)) as moves:
            for index, (action, cause) in moves:
                actions[asked[index]] = action
                if cause:
                    causes[asked[index]] = cause
        if causes:
            raise RowsFailedError(actions, dict(sorted(causes.items())))
        return actions

    def finish(self, context: Context) -> None:
        for slot in context.slot.tolist():
            self._events.pop(slot, None)

    def _move(self, question: _Question, stop: threading.Event) -> tuple[int, str]:
        """The action, or -1 and what was wrong with the last answer."""
        try:
            attempts = self._attempts(question, stop)
        except UnusableAgentError:
            raise
        except (Exception, SystemExit) as error:
            raise UnusableAgentError(_in_words(error)) from error
        if not attempts:  # another question has failed
            return -1, ""
        last = attempts[-1]
        if last.action is not None:
            return last.action, ""
        return -1, f"it answered {shown(str(last.answer)[-60:])}, but {last.problem}"

    def _attempts(self, question: _Question, stop: threading.Event) -> list[Attempt]:
        """Those that were kept, and then new ones until one gives a move or none are left."""
        answers, most = question.answers, self._factory.retries + 1
        attempts = answers.kept(question.key)
        if not answers.may_ask:
            if not attempts:
                raise NotKept(question.key)
            return attempts
        if not answers.forgiving:  # a run that stopped at this fault goes on with as many again
            most *= len(attempts) // most + 1
        try:
            while len(attempts) < most and not stop.is_set():
                if attempts and attempts[-1].action is not None:
                    break
                self._ask(question, attempts)
                answers.keep(question.key, len(attempts) - 1, attempts[-1])
        finally:
            self._transcribe(question, attempts)
        return attempts

    def _prompt(self, question: _Question, earlier: list[Attempt]) -> str:
        failed = [(str(attempt.answer), str(attempt.problem)) for attempt in earlier]
        return prompt(self.rules, question.events, question.observation, question.legal, failed)

    def _ask(self, question: _Question, attempts: list[Attempt]) -> None:
        """Ask once, and add what happened to the attempts."""
        text = self._prompt(question, attempts)
        attempts.append(attempt := Attempt(id=secrets.token_hex(8)))
        try:
            with self._factory.turns:
                answer = self._factory.func(text)
            if not isinstance(answer, str):
                raise TypeError(f"ask must return text, not {shown(answer)}")
        except BaseException as error:
            attempt.problem = _in_words(error)
            raise
        attempt.answer = str(answer)
        if isinstance(answer, Answer):
            attempt.prompt_tokens = _count(answer.prompt_tokens)
            attempt.completion_tokens = _count(answer.completion_tokens)
            attempt.model = answer.model
        attempt.action, attempt.problem = read_answer(
            self.rules, question.observation, question.legal, answer
        )

    def _transcribe(self, question: _Question, attempts: list[Attempt]) -> None:
        if self.transcribe is None or not attempts:
            return
        calls = [
            {"prompt": self._prompt(question, attempts[:number])}
            | {name: getattr(attempt, name) for name in _TRANSCRIBED}
            for number, attempt in enumerate(attempts)
        ]
        action = attempts[-1].action
        name = None if action is None else self.rules.action_name(action)
        exchange = {"action": name, "retries": len(attempts) - 1, "attempts": calls}
        self.transcribe(question.slot, exchange)


def _in_words(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error)[:500]}"


def _count(tokens: int | None) -> int | None:
    return None if tokens is None else int(tokens)
