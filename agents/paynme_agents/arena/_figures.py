"""From the scores of the matches to a value per deal, and from those to figures."""

import dataclasses
import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.luck import margin_shares
from paynme_agents.arena._plan import Block, Plan
from paynme_agents.estimates import mean_interval, rate_interval, student

# Taking luck out of margins, without bias:

_PRIOR_DEALS = 30  # the assumed coefficients weigh as much as this many deals


def adjusted(margins: NDArray[np.float64], luck: NDArray[np.float64]) -> NDArray[np.float64]:
    """(deals, agents) margins, less a multiple of each of the (deals, agents, kinds) lucks.

    Each luck has expectation 0, and each deal's multiples are fitted on all the *other* deals, so
    the expectation of the result is that of the margins.
    """
    deals, players = margins.shape
    luck = luck.reshape(deals, -1)
    rest = margins - luck @ margin_shares(players)
    if deals < 3:
        return rest
    # Leave one out: take each deal's own terms back out of the centred sums.
    x, y, own = luck - luck.mean(axis=0), rest - rest.mean(axis=0), deals / (deals - 1)
    squares, products = x.T @ x, x.T @ y
    for start in range(0, deals, 1024):
        part = slice(start, start + 1024)
        others = squares - own * x[part, :, None] * x[part, None, :]
        scale = np.trace(others, axis1=1, axis2=2) / (luck.shape[1] * (deals - 1))
        others += (_PRIOR_DEALS * scale + 1e-6)[:, None, None] * np.eye(luck.shape[1])
        multiples = np.linalg.solve(others, products - own * x[part, :, None] * y[part, None, :])
        rest[part] -= np.einsum("dk,dka->da", luck[part], multiples)
    return rest


# Bradley-Terry ratings on the Elo scale, from who finished ahead of whom:

_ELO = 400 / math.log(10)
_ADDED = 0.5  # deals won outright, for each side of each pair: it keeps every rating finite
NO_BOUND = 9999.0  # the end of an interval that the results leave open; JSON has no infinity


def ratings(
    ahead: dict[tuple[int, int], NDArray[np.float64]], agents: int, anchor: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each agent's rating, with the anchor at 0, and the (agents, 2) ends of its interval.

    `ahead[i, j]`, for i < j, is the share of each deal's matches in which i finished ahead of j.
    choix fits the model. The intervals are sandwich estimates over deals, which hold even though
    a deal's matches are dependent, and even if no ratings explain the results exactly.
    """
    import choix

    won, ever_ahead = np.zeros((agents, agents)), np.eye(agents, dtype=bool)
    for (i, j), shares in ahead.items():
        won[i, j], won[j, i] = shares.sum() + _ADDED, (1 - shares).sum() + _ADDED
        ever_ahead[i, j], ever_ahead[j, i] = (shares > 0).any(), (shares < 1).any()
    strength = choix.ilsr_pairwise_dense(won, max_iter=10_000, tol=1e-6)

    deals = len(next(iter(ahead.values())))
    surprise = np.zeros((deals, agents))
    curvature, added = np.zeros((2, agents, agents))
    for (i, j), shares in ahead.items():
        expected = 1 / (1 + math.exp(strength[j] - strength[i]))
        sides = np.zeros(agents)
        sides[i], sides[j] = 1, -1
        surprise[:, [i, j]] += np.outer(shares - expected, [1, -1])
        curvature += (deals + 2 * _ADDED) * expected * (1 - expected) * np.outer(sides, sides)
        added += _ADDED * (expected**2 + (1 - expected) ** 2) * np.outer(sides, sides)
    inverse = np.linalg.inv(curvature + 1)  # the 1 pins the mean, which no difference depends on
    from_anchor = inverse - inverse[anchor]
    variance = np.diag(from_anchor @ (surprise.T @ surprise + added) @ from_anchor.T)
    rated = _ELO * (strength - strength[anchor])
    half = _ELO * student(max(1, deals - 1)) * np.sqrt(variance)
    # Only a chain of wins from an agent to the anchor shows how weak it can be at most.
    chained = np.linalg.matrix_power(ever_ahead, agents)
    low = np.where(chained[:, anchor], rated - half, -NO_BOUND)
    return rated, np.stack([low, np.where(chained[anchor], rated + half, NO_BOUND)], axis=1)


# The figures:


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
