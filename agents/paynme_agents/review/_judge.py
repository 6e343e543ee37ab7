"""Whether one decision was a mistake, from what the player could see.

The best of many noisy moves looks better than it is. So some deals choose one rival to the move
that was played, and only fresh deals measure the two.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_agents.advice import Move
from paynme_agents.coach._sample import Sample
from paynme_agents.estimates import mean_interval
from paynme_env import Rules

_FIRST_DEALS, _SHORTLIST_DEALS, _SHORTLIST = 64, 256, 3
_LOOKS = (512, 1536)  # fresh deals: the second lot only if the first shows promise
_PROMISING, _SURE = 1.0, 3.5  # in standard errors
_PICKED_FROM = 10  # about one decision in so many is reported, for how its deals came out
_LEAST_COST, _LEAST_WIN_COST = 0.5, 0.01  # anything smaller is not worth a player's attention


class Verdict(NamedTuple):
    better: int
    cost: float
    cost_interval: tuple[float, float]
    win_cost: float


def judge(
    rules: Rules,
    observation: NDArray[np.int16],
    legal: list[int],
    played: int,
    rng: np.random.Generator,
    pile: Sequence[int] | None = None,
) -> Verdict | None:
    """None if no move is clearly better than the one played."""
    sample_of = functools.partial(Sample, rules, observation, rng=rng, pile=pile)
    rival = _rival(sample_of, legal, played)
    if rival is None:
        return None
    fresh = sample_of([rival, played])
    for deals in _LOOKS:
        fresh.add(deals)
        points, chances, _ = (of[0] - of[1] for of in fresh.outcomes())
        if not (_shows(points, _LEAST_COST / 2, _PROMISING) or _shows(chances, 0, _PROMISING)):
            return None
    lost_points = _shows(points, _LEAST_COST, _SURE) and chances.mean() >= 0
    if lost_points or _shows(chances, _LEAST_WIN_COST, _SURE):
        interval = mean_interval(points, among=_PICKED_FROM)
        return Verdict(rival, float(points.mean()), interval, float(chances.mean()))
    return None


def _shows(gains: NDArray[np.float64], least: float, errors: float) -> bool:
    """Whether the mean is above `least`, and so many standard errors above 0."""
    return bool(gains.mean() > max(least, errors * gains.std(ddof=1) / np.sqrt(len(gains))))


def _rival(sample_of: Callable[[list[int]], Sample], legal: list[int], played: int) -> int | None:
    """The move that seems best, if it seems better than the one played."""

    def ranked(actions: list[int], deals: int) -> list[Move]:
        sample = sample_of(actions)
        sample.add(deals)
        return sample.ranked()

    if len(legal) > _SHORTLIST + 1:
        others = [m.action for m in ranked(legal, _FIRST_DEALS) if m.action != played]
        legal = [played, *others[:_SHORTLIST]]
    best = ranked(legal, _SHORTLIST_DEALS)[0].action
    return None if best == played else best
