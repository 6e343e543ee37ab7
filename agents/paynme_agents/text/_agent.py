"""Turns a function from prompts to answers into an agent."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._asking import MAX_CONCURRENCY
from paynme_agents._scripted.positions import check_masks
from paynme_agents.base import Factory, RowsFailedError, UnusableAgentError, checked_mask
from paynme_agents.context import Context
from paynme_agents.text._prompt import prompt
from paynme_agents.text._reading import last_move
from paynme_env import Event, Game, IllegalActionError
from paynme_env._kit.checks import shown, whole_number
from paynme_env._kit.engine import OVER, checked_rules, compiled
from paynme_env._kit.rulebook import Rules
from paynme_env._kit.workers import each_in_threads

MAX_RETRIES = 100
Ask = Callable[[str], str]


class Answer(str):
    """Text that knows its cost. `ask` may return one, for the transcripts."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    unfinished: str | None = None
    """Why the text broke off, in words, if it did. No move is played from it."""


def text_agent(ask: Ask, retries: int = 1, concurrency: int = 8) -> Factory:
    """A factory of agents that put each position to `ask(prompt) -> answer`.

    Args:
        retries: how often an unreadable or illegal answer is explained, and asked for again.
        concurrency: the most calls of `ask` at once, from threads, by all the factory's agents.
    """
    return _TextFactory(ask, retries, concurrency)


class _TextFactory:
    def __init__(self, ask: Ask, retries: int, concurrency: int) -> None:
        if not callable(ask):
            raise ValueError(f"ask must be a function from a prompt to text, not {shown(ask)}")
        self.func = ask  # under the name that a partial has, so that results name it
        self.retries = whole_number("retries", retries, 0, MAX_RETRIES)
        self.concurrency = whole_number("concurrency", concurrency, 1, MAX_CONCURRENCY)
        self.turns = threading.Semaphore(self.concurrency)

    def __call__(self, rules: Rules, seed: int | None = 0) -> "_TextAgent":
        return _TextAgent(self, checked_rules(rules))

    def __reduce__(self) -> tuple[Any, ...]:
        return _TextFactory, (self.func, self.retries, self.concurrency)


class _Question(NamedTuple):
    slot: int
    events: list[Event]
    observation: NDArray[Any]
    legal: list[int]


class _TextAgent:
    def __init__(self, factory: _TextFactory, rules: Rules) -> None:
        self.rules, self._factory = rules, factory
        self.transcribe: Callable[[int, dict[str, Any]], None] | None = None
        """If set, it is given the slot and the exchange of each move that was asked for."""
        self._events: dict[int, list[Event]] = {}

    def act(
        self, observation: ArrayLike, action_mask: ArrayLike, context: Context | None = None
    ) -> NDArray[np.int64]:
        """With no context the prompts have no history. A forced move is not asked for."""
        allowed = checked_mask(self.rules, observation, action_mask)
        rows = compiled(self.rules).layout.checked(observation)
        check_masks(self.rules, rows, allowed)
        slots = range(len(rows)) if context is None else self._remember(context)
        events = {} if context is None else self._events
        actions, finished = allowed.argmax(axis=1), self.rules.decode(rows).phase == OVER
        asked = np.flatnonzero((np.count_nonzero(allowed, axis=1) > 1) & ~finished).tolist()
        questions = [
            _Question(slots[i], events.get(slots[i], []), rows[i], allowed[i].nonzero()[0].tolist())
            for i in asked
        ]
        threads, causes = min(len(asked), self._factory.concurrency), {}
        with contextlib.closing(each_in_threads(self._move, questions, threads)) as answers:
            for index, (action, cause) in answers:
                actions[asked[index]] = action
                if cause:
                    causes[asked[index]] = cause
        if causes:
            raise RowsFailedError(actions, dict(sorted(causes.items())))
        return actions

    def finish(self, context: Context) -> None:
        for slot in context.slot.tolist():
            self._events.pop(slot, None)

    def _remember(self, context: Context) -> Sequence[int]:
        slots = context.slot.tolist()
        for slot, is_first, events in zip(slots, context.is_first, context.events, strict=True):
            self._events[slot] = [*([] if is_first else self._events[slot]), *events]
        return slots

    def _move(self, question: _Question, stop: threading.Event) -> tuple[int, str]:
        """The action, or -1 and why there is none."""
        attempts: list[dict[str, Any]] = []
        action = None
        try:
            while action is None and len(attempts) <= self._factory.retries and not stop.is_set():
                action = self._attempt(question, attempts)
                if attempts[-1]["answer"] is None:  # an error, which is not ours to retry
                    break
        finally:
            if self.transcribe is not None and attempts:
                name = None if action is None else self.rules.action_name(action)
                exchange = {"action": name, "retries": len(attempts) - 1, "attempts": attempts}
                self.transcribe(question.slot, exchange)
        if action is not None or not attempts:
            return -1 if action is None else action, ""
        answer, problem = attempts[-1]["answer"], attempts[-1]["problem"]
        return (
            -1,
            problem if answer is None else f"it answered {shown(answer[-60:])}, but {problem}",
        )

    def _attempt(self, question: _Question, attempts: list[dict[str, Any]]) -> int | None:
        """Ask once, and add what happened to the attempts."""
        failed = [(attempt["answer"], attempt["problem"]) for attempt in attempts]
        text = prompt(self.rules, question.events, question.observation, question.legal, failed)
        attempt = dict.fromkeys(("answer", "problem", "prompt_tokens", "completion_tokens"))
        attempts.append(attempt := {"prompt": text, **attempt})
        try:
            with self._factory.turns:
                answer = self._factory.func(text)
            if not isinstance(answer, str):
                raise TypeError(f"ask must return text, not {shown(answer)}")
        except Exception as error:
            attempt["problem"] = f"{type(error).__name__}: {str(error)[:500]}"
            if isinstance(error, UnusableAgentError):
                raise
            return None
        attempt["answer"] = str(answer)
        if isinstance(answer, Answer):
            attempt["prompt_tokens"] = answer.prompt_tokens
            attempt["completion_tokens"] = answer.completion_tokens
            if answer.unfinished:
                attempt["problem"] = answer.unfinished
                return None
        action = last_move(self.rules, answer)
        if action is not None and action in question.legal:
            return action
        attempt["problem"] = self._why_not(question.observation, action)
        return None

    def _why_not(self, observation: NDArray[Any], action: int | None) -> str:
        if action is None:
            return "no move can be read at the end of that"
        try:
            Game.from_observation(self.rules, observation, seed=0).step(action)
        except IllegalActionError as refusal:
            return str(refusal)
        return f"`{self.rules.action_name(action)}` is not among the moves listed"
