"""What the solver knows of a round: its wild cards, its costs, and what makes a meld.

Kernels take these as one integer: the mask of the wild cards, with the flags below above it.
"""

import numpy as np

from paynme_env._bits.cardset import ACES, SUITED, Cards, near, ranks_with
from paynme_env._compile.jit import Record, inline, kernel
from paynme_env._compile.simd import popcount
from paynme_env.cards import JOKER

MAX_HAND = 14
MAX_TABLE = 17  # melds: a whole deck in threes
MAX_WILD_TABLE = MAX_HAND // 3  # with wild cards, the table is one declarer's melds
SHORTEST, LONGEST_SET, LONGEST_RUN = 3, 4, 13
HIGH_ACE = 13  # a run's places are 0-12, and this one if the ace may follow the king
NO_SUIT = -1
WILD_WEIGHT = 3
DEAREST_NATURAL = 10  # the cost of a king that is not wild, in either game

WILD_CARDS = (1 << JOKER + 1) - 1
WILD_AS_NATURAL, ACE_HIGH, PIP_VALUES = 1 << 56, 1 << 57, 1 << 58

# A run holds `cards` at the places from `low` up. A set has NO_SUIT, and `low` is its rank.
MELD = np.dtype([("suit", "i1"), ("low", "i1"), ("size", "i1"), ("cards", "i1", LONGEST_RUN)])
MELDS = np.dtype([("count", "i8"), ("melds", MELD, MAX_TABLE)])

_EIGHT_UP = ACES * sum(1 << rank for rank in range(7, 13))
_PIP_BITS = tuple(
    ACES * sum(1 << rank for rank in range(13) if min(rank + 1, 10) >> bit & 1) for bit in range(4)
)


@inline
def unit(rules: int) -> int:
    """Every cost is a multiple of this. The searches count in these units, as *weights*."""
    return 1 if rules & PIP_VALUES else 5


@inline
def weight(mask: int, rules: int) -> int:
    """The weight of one copy of each card in the mask, wild cards left out."""
    if rules & PIP_VALUES:
        low = popcount(mask & _PIP_BITS[0]) + 2 * popcount(mask & _PIP_BITS[1])
        return low + 4 * popcount(mask & _PIP_BITS[2]) + 8 * popcount(mask & _PIP_BITS[3])
    plain = mask & ~rules & SUITED
    return popcount(plain) + popcount(plain & _EIGHT_UP)


@inline
def weight_of_copies(cards: Cards, among: int, rules: int) -> int:
    ones, twos = cards
    return weight(ones & among, rules) + (2 * weight(twos & among, rules) if twos else 0)


@inline
def value(mask: int, rules: int) -> int:
    """The cost of one copy of each card in the mask, wild cards left out."""
    return weight(mask, rules) * unit(rules)


@inline
def card_cost(card: int, rules: int) -> int:
    return WILD_WEIGHT * unit(rules) if rules >> card & 1 else value(1 << card, rules)


@kernel
def natural_cards(rules: int) -> int:
    """The mask of the cards that can fill their own place."""
    return SUITED if rules & WILD_AS_NATURAL else SUITED & ~rules


@kernel
def in_runs(mask: int) -> int:
    """The cards that lie in a run of natural cards, ace low."""
    starts = mask & mask >> 1 & mask >> 2 & ACES * ((1 << 11) - 1)
    return starts | starts << 1 | starts << 2


@kernel
def in_sets(mask: int) -> int:
    return mask & ranks_with(mask, 3) * ACES


@inline
def runnable(mask: int, wilds: int, rules: int) -> int:
    """The cards of a mask that might make a run with so many wild cards. Errs to more."""
    if wilds > 2:
        return mask
    if wilds == 0:
        found = in_runs(mask)
    else:
        found = near(mask, 1) | near(mask, 2) | near(mask, 3) & -int(wilds == 2)
    if rules & ACE_HIGH:
        found |= (mask & ACES) * (1 | 7 << 10)  # a suit's ace, with its jack, queen and king
    return mask & found


@inline
def meldable(mask: int, wilds: int, rules: int) -> int:
    """The cards of a mask that might meld with so many wild cards. Errs to more."""
    return runnable(mask, wilds, rules) | mask & ranks_with(mask, 2 if wilds else 3) * ACES


@kernel
def card_at(suit: int, place: int) -> int:
    return 13 * suit + (0 if place == HIGH_ACE else place)


@kernel
def naturals_in(meld: Record, rules: int) -> int:
    """The mask of a meld's cards that fill their own place."""
    own = 0
    for i in range(meld.size):
        place = ACES << meld.low if meld.suit == NO_SUIT else 1 << card_at(meld.suit, meld.low + i)
        own |= 1 << meld.cards[i] & place
    return own & natural_cards(rules)
