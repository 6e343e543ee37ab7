"""Weighs a guess at an opponent's hand by what that opponent has been seen to do.

A hand's *log odds* say how much likelier it is than by chance alone. They are a weighted sum of its
traits. tools/fit_inference.py fits the weights to a mix of scripted players, and the same
weights serve for every opponent.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from paynme_agents._core.profile import Inference, read_fitted
from paynme_env._core.bits import (
    SUIT,
    SUITED,
    count,
    distinct,
    get,
    near,
    of_ranks,
    ranks_with,
    stretch,
)
from paynme_env._core.compiler.jit import Record, kernel, named
from paynme_env._core.intrinsics import lowest, popcount, scratch
from paynme_env._core.solver.meld_rules import completing, partners, pips, same_rank

NAMES = (
    "loose",  # cards in no meld
    "loose_pips",
    "paired",  # loose cards with a loose partner
    "outs",  # cards that would meld two loose ones
    "higher",  # loose cards higher than one that it threw away
    "taken_loose",  # cards that it took from the pile, and has no meld for
    "taken_alone",  # and no partner either
    "refused_meld",  # cards that it discarded or passed over, and that would meld two loose ones
    "refused_addition",  # that would meld any two
    "thrown_partner",  # discards that are partners of a loose card
    "passed_partner",
    "thrown_near",  # discards of the rank of any card held, or next to one
    "wilds",
    "ready",  # what it could have played, and did not: each game says what that is
)
NUM_TRAITS = len(NAMES)
TRAITS = np.dtype([("table", "i8"), ("time", "f8"), ("values", "f8", NUM_TRAITS)])


@kernel
def turns_had(game: Record, index: int) -> int:
    """By a seat that is not to act."""
    since = (game.player - index) % game.players
    return (game.turns + game.players - since) // game.players


@kernel
def set_traits(game: Record, index: int, loose: int, ready: int, traits: Record) -> None:
    seat, plain = game.seats[index], SUITED & ~game.meld_rules.wild_cards
    held, loose = distinct(get(seat.hand)) & plain, loose & plain
    thrown, passed = seat.discarded & plain, seat.passed & plain
    taken, mates = distinct(get(seat.known)) & loose, partners(loose)
    lowest_thrown = min(13, lowest(ranks_with(thrown, 1)))
    higher = of_ranks(SUIT & ~stretch(0, lowest_thrown + 1))
    found = (
        popcount(loose),
        pips(loose),
        popcount(loose & mates),
        popcount(completing(loose)),
        popcount(loose & higher),
        popcount(taken),
        popcount(taken & ~mates),
        popcount((thrown | passed) & completing(loose)),
        popcount((thrown | passed) & completing(held)),
        popcount(thrown & mates),
        popcount(passed & mates),
        popcount(thrown & (same_rank(held) | near(held, 1))),
        count(get(seat.hand), game.meld_rules.wild_cards),
        ready,
    )
    for trait in range(NUM_TRAITS):
        traits.values[trait] = found[trait]
    traits.time = np.log(min(max(turns_had(game, index), 1), 12))


def inference_from(find_traits: Callable[[Record, int, Record], None], fitted: Path) -> Inference:
    """Each table in the file has each trait's base, and its slope by time."""
    weights = read_fitted(fitted, NAMES)

    @kernel
    @named(find_traits.__name__)
    def log_odds(game: Record, index: int) -> float:
        traits, total = scratch(TRAITS), 0.0
        find_traits(game, index, traits)
        for trait in range(NUM_TRAITS):
            base, slope = weights[traits.table, trait, 0], weights[traits.table, trait, 1]
            total += (base + slope * traits.time) * traits.values[trait]
        return total

    return Inference(find_traits, log_odds)
