"""Ranks the moves of a position by the points that they can expect."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._planning.position import Position
from paynme_agents.playouts import _play_outs
from paynme_env import Rules
from paynme_env._kit.checks import whole_number

__all__ = ["Move", "Position", "advise"]

DEALS, FEWEST_DEALS, MOST_DEALS = 4096, 64, 65_536
_RUNS = 64  # about how many independent runs of deals an interval rests on, at the least
_LONGEST_RUN = 32
_T_95 = 2.0  # Student's t for 63 degrees of freedom


@dataclass(frozen=True)
class Move:
    """A legal move, with 95% intervals. In every game more points are better."""

    action: int
    name: str
    points: float
    """The expected margin of this round: the player's points less the mean of the others'."""
    interval: tuple[float, float]
    own_points: float
    """The player's own expected points: its score in Rummy, and minus its cost in Pay Me."""
    behind: tuple[float, float]
    """By how much it trails the first move. They share their deals, so this interval is narrow."""


def _interval(means: NDArray[np.float64]) -> tuple[float, float]:
    mean, half = means.mean(), _T_95 * means.std(ddof=1) / np.sqrt(len(means))
    return float(mean - half), float(mean + half)


def advise(
    rules: Rules, observation: ArrayLike, seed: int | None = 0, *, deals: int = DEALS
) -> list[Move]:
    """Every legal move of the observer, best first, from play-outs on the same deals.

    The opponents' hands are weighed by their moves, as `search` weighs them.
    """
    deals = whole_number("deals", deals, FEWEST_DEALS, MOST_DEALS)
    run = min(_LONGEST_RUN, 1 << (deals // _RUNS).bit_length() - 1)
    played = _play_outs(rules, observation, deals - deals % run, seed, None, True, run)
    means = played.margins.reshape(-1, run, len(played.actions)).mean(axis=1).T
    order = np.argsort(-means.mean(axis=1), kind="stable")
    return [
        Move(
            action=played.actions[i],
            name=rules.action_name(played.actions[i]),
            points=float(means[i].mean()),
            interval=_interval(means[i]),
            own_points=float(played.points[:, i, 0].mean()),
            behind=_interval(means[order[0]] - means[i]),
        )
        for i in order
    ]
