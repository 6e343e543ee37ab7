"""What the arena gives back."""

import functools
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents.arena import _file, _plot, _text
from paynme_agents.arena._block import Block
from paynme_agents.arena._figures import Figures
from paynme_agents.arena._plan import Plan
from paynme_env import Rules
from paynme_env._kit.files import write_atomically


class Result:
    """The matches of one table or of a tournament. Agents are in the order that they were named.

    The figures are those of the deals that every table has played.
    """

    def __init__(
        self, plan: Plan, blocks: Iterable[Block], ahead: Mapping[int, Block] | None = None
    ) -> None:
        self._plan, self._blocks = plan, tuple(blocks)
        self._ahead = dict(ahead or {})  # by task: finished, but after one that is not

    @functools.cached_property
    def _figures(self) -> Figures:
        return Figures(self._plan, self._blocks)

    @property
    def rules(self) -> Rules:
        return self._plan.rules

    @property
    def names(self) -> tuple[str, ...]:
        return self._plan.names

    @property
    def deals(self) -> int:
        """How many deals have been played."""
        return self._figures.deals

    @property
    def started(self) -> bool:
        """Whether any table has played anything."""
        return bool(self._blocks or self._ahead)

    @property
    def complete(self) -> bool:
        return len(self._blocks) == self._plan.tasks

    @property
    def wins(self) -> NDArray[np.float64]:
        """(deals, agents): the mean share of the win, over a deal's rotations and tables."""
        return np.stack([agent.rate for agent in self._figures.agents], axis=1)

    @property
    def margins(self) -> NDArray[np.float64]:
        """(deals, agents): the mean margin, over a deal's rotations and tables."""
        return np.stack([agent.margin for agent in self._figures.agents], axis=1)

    @property
    def adjusted_margins(self) -> NDArray[np.float64]:
        """`margins`, less the luck of the deals and the draws."""
        columns = [agent.adjusted for agent in self._figures.agents if agent.adjusted is not None]
        if not columns:
            raise ValueError("this run was played with luck=False, so it has no adjusted margins")
        return np.stack(columns, axis=1)

    def to_dict(self) -> dict[str, Any]:
        """The settings and the figures, ready for JSON. docs/benchmarking.md lists the keys."""
        agents = zip(self._figures.agent_rows(), self._plan.signatures, strict=True)
        return _file.settings(self._plan) | {
            "deals": self.deals,
            "anchor": self._figures.anchor,
            "agents": [row | {"signature": signature} for row, signature in agents],
            "pairs": self._figures.pair_rows(),
        }

    def to_csv(self) -> str:
        return _text.as_csv(self.to_dict())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_dict()` and every match's scores, for `arena.load` and `arena.resume`."""
        write_atomically(path, _file.dumps(self.to_dict(), self._blocks, self._ahead))

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """A matplotlib figure of the figures and the cross-table, also written to `path`."""
        return _plot.plot(self.to_dict(), path)

    def __str__(self) -> str:
        return _text.tables(self.to_dict())

    __repr__ = __str__
