"""From the scores of the matches to a value per deal, and from those to figures."""

import dataclasses
import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_agents.arena._adjust import adjusted
from paynme_agents.arena._block import Block
from paynme_agents.arena._plan import Plan
from paynme_agents.arena._ratings import ratings
from paynme_agents.estimates import mean_interval, rate_interval


class Sample(NamedTuple):
    """One agent's results, in all or against one other: (deals,) means over each deal's matches."""

    rate: NDArray[np.float64]
    margin: NDArray[np.float64]
    adjusted: NDArray[np.float64] | None
    spread: float  # the standard deviation of the margin in a single match
    matches: int

    def reversed(self) -> "Sample":
        adjusted = None if self.adjusted is None else -self.adjusted
        return self._replace(rate=1 - self.rate, margin=-self.margin, adjusted=adjusted)


def _sample(rate: NDArray[Any], margin: NDArray[Any], adjusted: NDArray[Any] | None) -> Sample:
    """From (deals, rotations) arrays."""
    spread = float(margin.std()) if margin.size else 0.0
    return Sample(rate.mean(axis=1), margin.mean(axis=1), adjusted, spread, margin.size)


def _pooled(tables: list[list[Sample]]) -> Sample:
    """An agent may hold several seats of a table. Each seat weighs the same."""
    seats = [seat for table in tables for seat in table]
    known = [seat.adjusted for seat in seats if seat.adjusted is not None]
    return Sample(
        np.mean([seat.rate for seat in seats], axis=0),
        np.mean([seat.margin for seat in seats], axis=0),
        np.mean(known, axis=0) if known else None,
        float(np.mean([seat.spread for seat in seats])) / len(seats),
        sum(table[0].matches for table in tables),
    )


class Figures:
    """The statistics of those deals that every table has played."""

    def __init__(self, plan: Plan, blocks: Sequence[Block]) -> None:
        self._plan, tables = plan, len(plan.tables)
        self._blocks = blocks[: len(blocks) - len(blocks) % tables]
        self.deals = sum(len(block.scores) for block in self._blocks[::tables])
        low, high = (plan.rules.decode(bound).total[0] for bound in plan.rules.observation_bounds)
        self._limits = float(low) - float(high), float(high) - float(low)

        agents, pairs = defaultdict(list), defaultdict(list)
        for index, table in enumerate(plan.tables):
            own, between = self._at_table(table, self._blocks[index::tables])
            for agent, samples in own.items():
                agents[agent].append(samples)
            for pair, samples in between.items():
                pairs[pair].append(samples)
        self.agents = [_pooled(agents[agent]) for agent in range(len(plan.names))]
        self.pairs = {pair: _pooled(samples) for pair, samples in pairs.items()}

    def _at_table(
        self, table: tuple[int, ...], blocks: Sequence[Block]
    ) -> tuple[dict[int, list[Sample]], dict[tuple[int, int], list[Sample]]]:
        players = len(table)
        scores = np.concatenate([np.zeros((0, players, players)), *(b.scores for b in blocks)])
        points = self._plan.rules.sign * scores
        best = points == points.max(axis=2, keepdims=True)
        wins = best / best.sum(axis=2, keepdims=True)
        margins = (players * points - points.sum(axis=2, keepdims=True)) / (players - 1)
        fair = margins.mean(axis=1) if self._plan.luck else None
        lucks = [block.luck for block in blocks if block.luck is not None]
        if fair is not None and lucks:
            fair = adjusted(fair, np.concatenate(lucks))

        own, between = defaultdict(list), defaultdict(list)
        for i, agent in enumerate(table):
            mine = None if fair is None else fair[:, i]
            own[agent].append(_sample(wins[..., i], margins[..., i], mine))
        for i, j in itertools.combinations(range(players), 2):
            if table[i] != table[j]:
                lead = points[..., i] - points[..., j]
                gap = None if fair is None else (fair[:, i] - fair[:, j]) * (players - 1) / players
                between[table[i], table[j]].append(_sample((np.sign(lead) + 1) / 2, lead, gap))
        return own, between

    @functools.cached_property
    def anchor(self) -> int:
        """The agent whose rating is 0: the yardstick if it plays, else the first."""
        sources = [source.strip().lower() for source in self._plan.sources]
        return sources.index("greedy") if "greedy" in sources else 0

    def agent_rows(self) -> list[dict[str, Any]]:
        moves, seconds, faults = np.zeros((3, len(self.agents)))
        for task, block in enumerate(self._blocks):
            np.add.at(moves, list(self._plan.table(task)), block.moves)
            np.add.at(seconds, list(self._plan.table(task)), block.seconds)
            np.add.at(faults, list(self._plan.table(task)), block.faults)
        rows = [
            {"name": name, **self._row(sample, "win_rate"), "rating": None, "rating_ci": None}
            | {"seconds_per_move": float(seconds[i] / moves[i]) if moves[i] else None}
            | {"faults": int(faults[i])}
            | dataclasses.asdict(self._plan.identities[i])
            for i, (name, sample) in enumerate(zip(self._plan.names, self.agents, strict=True))
        ]
        if self.deals:
            ahead = {pair: sample.rate for pair, sample in self.pairs.items()}
            rated, intervals = ratings(ahead, len(rows), self.anchor)
            for row, rating, interval in zip(rows, rated.tolist(), intervals.tolist(), strict=True):
                row["rating"], row["rating_ci"] = rating, interval
        return rows

    def pair_rows(self) -> list[dict[str, Any]]:
        return [
            {"agent": i, "opponent": j}
            | self._row(self.pairs[i, j] if i < j else self.pairs[j, i].reversed(), "ahead_rate")
            for i, j in itertools.permutations(range(len(self.agents)), 2)
        ]

    def _row(self, sample: Sample, rate: str) -> dict[str, Any]:
        row: dict[str, Any] = {"matches": sample.matches}
        rivals = self._plan.rules.players if rate == "win_rate" else 2
        named = {rate: sample.rate, "margin": sample.margin, "adjusted_margin": sample.adjusted}
        for name, values in named.items():
            row[name] = row[f"{name}_ci"] = None
            if values is not None and self.deals:
                row[name] = float(values.mean()) + 0.0  # never -0.0
                row[f"{name}_ci"] = list(
                    rate_interval(values, rivals)
                    if name == rate
                    else mean_interval(values, sample.spread, self._limits)
                )
        return row
