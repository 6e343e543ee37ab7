"""One generator, and all that it decides. The order of its draws is what a seed gives."""

from typing import Any

import numpy as np
from gymnasium.utils import seeding
from numpy.typing import NDArray

from paynme_agents.base import Factory
from paynme_agents.random import RandomAgent
from paynme_agents.seating._lineup import Lineup
from paynme_env import Rules
from paynme_env._kit.checks import MAX_SEED

UNKNOWN_SEED = -1  # Gymnasium's mark for a generator that was handed over


class Dealer:
    """Draws the deals, seats, opponents and stand-in moves of some games."""

    def __init__(
        self, rules: Rules, games: range, opponents: list[Factory], seed: int | None = None
    ) -> None:
        self._rules, self._games, self.opponents = rules, games, opponents
        self.rng, self.seed = seeding.np_random(seed)
        """`open` takes this generator up. Until then no seed's draws are spent."""
        self._drawing = np.random.default_rng()
        self.lineup = Lineup(rules, len(games), self._drawing, games.start)
        self._entries: list[int] = []
        self.stand_in = RandomAgent(rules, None)

    def set_opponents(self, opponents: list[Factory]) -> None:
        self._entries, self.opponents = self.lineup.enter(opponents), opponents

    def open(self) -> None:
        """Make the opponents and the stand-in anew."""
        self._drawing = self.rng
        self.lineup = Lineup(self._rules, len(self._games), self.rng, self._games.start)
        self._entries = self.lineup.enter(self.opponents)
        self.stand_in = RandomAgent(self._rules, int(self.rng.integers(MAX_SEED)))

    def deal_seeds(self, count: int) -> NDArray[np.int64]:
        return self._drawing.integers(MAX_SEED, size=count)

    def seat(self, games: NDArray[Any]) -> NDArray[np.int64]:
        """Draw the opponents of the matches that begin, and give the learners' seats."""
        seats = self._drawing.integers(self._rules.players, size=len(games))
        self.lineup.start(games, self._entries)
        return seats
