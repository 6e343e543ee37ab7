"""One match's events, found by playing it again."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_env._history.chronicle import Chronicle
from paynme_env._history.events import Event
from paynme_env.rules import Rules


class Replica:
    """It follows a game's history, and so does no work twice."""

    def __init__(self, rules: Rules, states: NDArray[Any]) -> None:
        """`states` holds the match before its first action."""
        self._rules, self._states, self._moves = rules, states, 0
        self._chronicle = Chronicle(rules, 1)
        self._chronicle.begin(states, np.zeros(1, np.int64), True)
        self._events: list[list[Event]] = [[] for _ in range(rules.players)]

    def events(self, history: Sequence[int], seat: int) -> tuple[Event, ...]:
        engine, options, _ = self._rules._compiled
        for action in history[self._moves :]:
            self._chronicle.before_step(self._states)
            _, _, round_done, _ = engine.step_one(self._states, options, action)
            self._chronicle.after_step(self._states, np.array([action]))
            self._moves += 1
            if round_done:
                self._collect()
        self._collect()
        return tuple(self._events[seat])

    def _collect(self) -> None:
        news = self._chronicle.take(np.arange(self._rules.players))
        for known, new in zip(self._events, news.events(), strict=True):
            known.extend(new)
