"""Weighs a guess at an opponent's hand by what that opponent has been seen to do.

A hand's *log odds* say how much likelier it is than by chance alone. They are a weighted sum of its
traits. tools/fit_inference.py fits the weights to a mix of scripted players, and the same
weights serve for every opponent.
"""

import numpy as np

from paynme_agents._scripted.partners import completing, partners, same_rank
from paynme_agents.games.pay_me._inference_weights import PAY_ME_WEIGHTS, RUMMY_WEIGHTS
from paynme_agents.games.pay_me._outlook import loose_cards
from paynme_agents.games.rummy._expert import playable
from paynme_env._bits.cardset import ACES, SUIT, SUITED, count, distinct, get, near, ranks_with
from paynme_env._compile.jit import Array, Record, kernel
from paynme_env._compile.simd import lowest, popcount, scratch
from paynme_env._solver import costs
from paynme_env._solver.answer import ANSWER, EXACT
from paynme_env._solver.meld_rules import PIP_VALUES, WILD_CARDS, value
from paynme_env.games.rummy._table import fits_a_run, fits_a_set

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
    "ready",  # Pay Me: it could have declared. Rummy: cards that it could have laid off.
)
NUM_TRAITS = len(NAMES)
TRAITS = np.dtype([("table", "i8"), ("time", "f8"), ("values", "f8", NUM_TRAITS)])
# By table and trait: a base, and a slope by the time.
_PAY_ME, _RUMMY = (
    np.array([[table.get(name, (0.0, 0.0)) for name in NAMES] for table in weights])
    for weights in (PAY_ME_WEIGHTS, RUMMY_WEIGHTS)
)


@kernel
def turns_had(game: Record, index: int) -> int:
    """By a seat that is not to act."""
    since = (game.player - index) % game.players
    return (game.turns + game.players - since) // game.players


@kernel
def _set_traits(game: Record, index: int, loose: int, ready: int, traits: Record) -> None:
    seat, plain = game.seats[index], SUITED & ~game.meld_rules
    held, loose = distinct(get(seat.hand)) & plain, loose & plain
    thrown, passed = seat.discarded & plain, seat.passed & plain
    taken, mates = distinct(get(seat.known)) & loose, partners(loose)
    higher = ACES * (SUIT & -2 << min(13, lowest(ranks_with(thrown, 1))))
    found = (
        popcount(loose),
        value(loose, PIP_VALUES),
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
        count(get(seat.hand), game.meld_rules & WILD_CARDS),
        ready,
    )
    for trait in range(NUM_TRAITS):
        traits.values[trait] = found[trait]
    traits.time = np.log(min(max(turns_had(game, index), 1), 12))


@kernel
def pay_me_traits(game: Record, index: int, traits: Record) -> None:
    """One table for small deals, one for middling ones and one for large ones."""
    hand, answer = get(game.seats[index].hand), scratch(ANSWER)
    costs.after_discards(hand, game.meld_rules, distinct(hand), EXACT, EXACT, answer)
    loose = loose_cards(answer, distinct(hand), game.meld_rules)
    _set_traits(game, index, loose, int(answer.deadwood == 0), traits)
    traits.table = game.round // 4


@kernel
def rummy_traits(game: Record, index: int, traits: Record) -> None:
    """One table for a player who may be holding melds back, and one for a player who is not."""
    hand = game.seats[index].hand.ones
    ready = popcount(hand & (fits_a_run(game.runs) | fits_a_set(game.sets)))
    _set_traits(game, index, hand & ~playable(game, hand), ready, traits)
    traits.table = game.seats[index].laid != 0


@kernel
def _weighted(traits: Record, weights: Array) -> float:
    total = 0.0
    for trait in range(NUM_TRAITS):
        base, slope = weights[traits.table, trait, 0], weights[traits.table, trait, 1]
        total += (base + slope * traits.time) * traits.values[trait]
    return total


@kernel
def pay_me_log_odds(game: Record, index: int) -> float:
    traits = scratch(TRAITS)
    pay_me_traits(game, index, traits)
    return _weighted(traits, _PAY_ME)


@kernel
def rummy_log_odds(game: Record, index: int) -> float:
    traits = scratch(TRAITS)
    rummy_traits(game, index, traits)
    return _weighted(traits, _RUMMY)
