"""Says what a run will ask of its language models, before it asks anything."""

import functools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.seats import Player, Table
from paynme_agents.arena import Planned
from paynme_agents.base import Context
from paynme_agents.greedy import GreedyAgent
from paynme_agents.registry import AgentSpec, resolve
from paynme_agents.text._agent import Histories, TextFactory, prompt
from paynme_env import BatchEnv, Rules

_MATCHES = 16  # that `greedy` plays, to count the questions
_ONE_IN = 23  # of the questions has its prompt written; odd, so that it meets draws and discards
_CHARACTERS_A_TOKEN = 3.3


class Forecast(NamedTuple):
    """What is left of a run. Retries come on top, and so do the tokens of the answers."""

    requests: int
    prompt_tokens: int
    half_width: float
    """Of the 95% interval of a win rate near one half, at the table with the fewest matches."""

    def __str__(self) -> str:
        return (
            f"{in_words(self.requests, self.prompt_tokens)}\n"
            f"At each table, expect the win rate to within ±{100 * self.half_width:.2g} points. "
            "A quarter of the deals gives twice that."
        )


def forecast(tables: Iterable[Planned]) -> Forecast:
    """Of the text agents at these tables, if their matches are as long as `greedy`'s.

    No model is asked. A token is counted as 3.3 characters.
    """
    requests, tokens, half_width = 0.0, 0.0, 0.0
    for rules, agents, deals, played in tables:
        if seats := sum(map(is_asked_in_words, agents)):
            questions, length = questions_in_a_match(rules)
            asked = (deals - played) * rules.players * seats * questions
            requests, tokens = requests + asked, tokens + asked * length
            half_width = max(half_width, 0.98 / math.sqrt(deals * rules.players + 3.84))  # Wilson's
    return Forecast(round(requests), round(tokens), half_width)


def is_asked_in_words(agent: AgentSpec) -> bool:
    return isinstance(resolve(agent), TextFactory)


@functools.lru_cache(maxsize=16)
def questions_in_a_match(rules: Rules) -> tuple[float, float]:
    """How many one seat is asked, and the tokens in each."""
    table, counter = Table(BatchEnv(rules, _MATCHES)), _Counter(rules)
    table.env.reset(0)
    table.seat(table.everyone, Player(counter))
    table.play()
    length = float(np.mean(counter.lengths or [0])) / _CHARACTERS_A_TOKEN
    return counter.questions / (_MATCHES * rules.players), length


def in_words(requests: float, prompt_tokens: float) -> str:
    return (
        f"This run will make about {_rounded(requests)} requests, with about "
        f"{_rounded(prompt_tokens)} tokens of prompts. Answers and retries come on top."
    )


def _rounded(number: float) -> str:
    """To two figures, such as "52,000" or "1.1 million"."""
    number = float(f"{number:.2g}")
    for name, size in (("billion", 1e9), ("million", 1e6)):
        if number >= size:
            return f"{number / size:,g} {name}"
    return f"{number:,.0f}"


class _Counter:
    """It plays as `greedy` does, and counts what a model in its place would be asked."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._greedy, self._histories = rules, GreedyAgent(rules), Histories()
        self.questions, self.lengths = 0, list[int]()

    def act(
        self, observation: NDArray[Any], action_mask: NDArray[Any], context: Context | None = None
    ) -> NDArray[np.int64]:
        assert context is not None
        slots = self._histories.extend(context)
        for row in np.flatnonzero(action_mask.sum(axis=1) > 1):
            if self.questions % _ONE_IN == 0:
                legal, events = action_mask[row].nonzero()[0].tolist(), self._histories[slots[row]]
                self.lengths.append(len(prompt(self._rules, events, observation[row], legal)))
            self.questions += 1
        return self._greedy.act(observation, action_mask)
