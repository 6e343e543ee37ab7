"""Ranks the moves of a position by the points that they can expect, and the chance of winning."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._planning.position import Position, observed
from paynme_agents.estimates import mean_interval
from paynme_agents.playouts import _play_outs
from paynme_agents.registry import AgentSpec
from paynme_env import Rules
from paynme_env._kit.checks import whole_number
from paynme_env.cards import CardsLike

__all__ = ["Move", "Position", "advise", "is_placed_by_chance", "ranks_by_chance"]

DEALS, FEWEST_DEALS, MOST_DEALS = 4096, 64, 65_536
_RUNS = 64  # about how many independent runs of deals an interval rests on, at the least
_LONGEST_RUN = 32


@dataclass(frozen=True)
class Move:
    """A legal move, with 95% intervals. In every game more points are better."""

    action: int
    name: str
    points: float
    """The expected margin of this round: the player's points less the mean of the others'."""
    interval: tuple[float, float]
    own_points: float
    """The player's own expected points: its score, or in Pay Me minus its cost."""
    behind: tuple[float, float]
    """By how much it trails the first move. They share their deals, so this interval is narrow."""
    win_chance: float = math.nan
    """Of the match, from 0 to 1. A shared win counts as its share."""
    win_interval: tuple[float, float] = (math.nan, math.nan)
    win_behind: tuple[float, float] = (math.nan, math.nan)
    """By how much its chance trails the first move's."""


def advise(
    rules: Rules,
    observation: ArrayLike | Position,
    seed: int | None = 0,
    *,
    deals: int = DEALS,
    player: AgentSpec | None = None,
    pile: CardsLike | None = None,
) -> list[Move]:
    """Every legal move of the observer, best first, from play-outs on the same deals.

    The best has the highest chance of winning the match, or the most points while every total is 0.
    The opponents' hands are weighed by their moves, as `search-v0` weighs them.

    Args:
        player: the agent that plays every seat of the play-outs; by default a fast script.
        pile: its order, top first, as for `Game.from_observation`. A `Position` has its own.
    """
    observation, pile = observed(rules, observation, pile)
    deals = whole_number("deals", deals, FEWEST_DEALS, MOST_DEALS)
    run = min(_LONGEST_RUN, 1 << (deals // _RUNS).bit_length() - 1)
    deals -= deals % run
    played = _play_outs(rules, observation, deals, seed, None, True, run, player, pile)
    margins, chances, own = (
        each.reshape(-1, run, len(played.actions)).mean(axis=1).T
        for each in (played.margins, played.win_chances, played.points[..., 0])
    )
    return _ranked(rules, observation, played.actions, margins, chances, own, run)


def ranks_by_chance(rules: Rules, observation: ArrayLike) -> bool:
    """Whether `advise` orders this position's moves by the chance of winning, or by points."""
    return bool(rules.decode(observation).total.any())


def _ranked(
    rules: Rules,
    observation: ArrayLike,
    actions: Sequence[int],
    margins: NDArray[np.float64],
    chances: NDArray[np.float64],
    own: NDArray[np.float64],
    run: int,
) -> list[Move]:
    """Each array is (actions, independent runs of `run` deals)."""
    by_chance = chances.mean(axis=1) * ranks_by_chance(rules, observation)
    order = np.lexsort((-margins.mean(axis=1), -by_chance))
    rivals = max(1, len(actions) - 1)  # any of them might have come first by luck
    return [
        Move(
            action=actions[i],
            name=rules.action_name(actions[i]),
            points=float(margins[i].mean()),
            interval=mean_interval(margins[i]),
            own_points=float(own[i].mean()),
            behind=mean_interval(margins[order[0]] - margins[i], among=rivals),
            win_chance=float(chances[i].mean()),
            win_interval=mean_interval(chances[i], spread=1 / run, limits=(0.0, 1.0)),
            win_behind=mean_interval(chances[order[0]] - chances[i], among=rivals),
        )
        for i in order
    ]


def is_placed_by_chance(move: Move, ranked_by_chance: bool) -> bool:
    """Points part a move from the first if their chances were alike on every deal."""
    return ranked_by_chance and any(move.win_behind)
