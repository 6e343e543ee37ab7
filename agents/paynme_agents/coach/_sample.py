"""Play-outs of one position, which can be added to."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from paynme_agents._planning.prospects import win_chances
from paynme_agents.advice import Move, _ranked
from paynme_agents.playouts import _play_outs
from paynme_env import Rules
from paynme_env._kit.checks import MAX_SEED


class Sample:
    """Independent deals, weighed by the opponents' moves. The actions share each deal."""

    def __init__(
        self,
        rules: Rules,
        observation: NDArray[np.int16],
        actions: Sequence[int],
        rng: np.random.Generator,
        pile: Sequence[int] | None = None,
    ) -> None:
        self._rules, self._observation, self._rng, self._pile = rules, observation, rng, pile
        self.actions, self.deals = tuple(actions), 0
        self._blocks: list[NDArray[np.float64]] = []

    def add(self, deals: int) -> None:
        rules, row, seed = self._rules, self._observation, int(self._rng.integers(MAX_SEED))
        played = _play_outs(rules, row, deals, seed, self.actions, True, 1, None, self._pile)
        chances = win_chances(rules, row, played.points, self.deals)
        self._blocks.append(np.stack([played.margins.T, chances.T, played.points[..., 0].T]))
        self.deals += deals

    def outcomes(self) -> NDArray[np.float64]:
        """(3, actions, deals): the margins, the chances of winning, and the own points."""
        return np.concatenate(self._blocks, axis=-1)

    def ranked(self) -> list[Move]:
        margins, chances, points = self.outcomes()
        return _ranked(self._rules, self._observation, self.actions, margins, chances, points, 1)
