"""What the solver knows of a round: its wild cards, its costs, and what makes a meld.

Every cost is a multiple of a *unit*. The searches count in those units, as *weights*.
"""

from collections.abc import Sequence

import numpy as np

from paynme_env._core.bits import (
    ACES,
    SUITED,
    Cards,
    has,
    mask_of,
    near,
    of_rank,
    of_ranks,
    one_higher,
    one_lower,
    ranks_with,
)
from paynme_env._core.compiler.jit import Record, inline, kernel
from paynme_env._core.intrinsics import popcount
from paynme_env.cards import JOKER

MAX_HAND = 14
MAX_TABLE = 17  # melds: a whole deck in threes
MAX_WILD_TABLE = MAX_HAND // 3  # with wild cards, the table is one hand's melds
MAX_COST = 50
SHORTEST, LONGEST_SET, LONGEST_RUN = 3, 4, 13
LONGEST_FREE_SET = 3 * (
    4 + 4 + 4 + 4
)  # three decks' cards of a rank, of two wild ranks, and jokers
NO_LIMIT = LONGEST_FREE_SET  # as `leeway`
TWO = 1  # the rank
HIGH_ACE = 13  # a run's places are 0-12, and this one if the ace may follow the king
NO_SUIT = -1

MELD_RULES = np.dtype(
    [
        ("wild_cards", "i8"),
        ("natural_cards", "i8"),  # those that can fill their own place
        ("ace_high", "i1"),
        ("free_sets", "i1"),
        ("leeway", "i1"),  # how many more of a meld's cards may be used wild than are natural
        ("wilds_differ", "i1"),  # in cost
        ("unit", "i2"),
        ("wild_weight", "i2"),  # the highest of the next three
        ("joker_weight", "i2"),
        ("two_weight", "i2"),  # of a wild 2
        ("rank_weight", "i2"),  # of a card of the wild rank
        ("dearest", "i2"),  # the highest cost of a card that is not wild
        ("digits", "i8", MAX_COST.bit_length()),  # see `weight_digits`
    ]
)
# A run holds `cards` at the places from `low` up. A set has NO_SUIT, and `low` is its rank.
MELD = np.dtype([("suit", "i1"), ("low", "i1"), ("size", "i1"), ("cards", "i1", LONGEST_FREE_SET)])
MELDS = np.dtype([("count", "i8"), ("melds", MELD, MAX_TABLE)])


def weight_digits(weights: Sequence[int]) -> tuple[int, ...]:
    """From each rank's weight: the masks of the cards with a 1, a 2, a 4... in it, in binary."""
    return tuple(
        mask_of(card for card in range(JOKER) if weights[card % 13] >> digit & 1)
        for digit in range(MAX_COST.bit_length())
    )


PIPS = (*range(1, 11), 10, 10, 10)  # by rank, the ace first
_PIP_DIGITS = weight_digits(PIPS)
_ACE_TO_JACK = ACES * sum(1 << rank for rank in range(11))
_JACK_TO_KING = sum(1 << rank for rank in (10, 11, 12))


@inline
def pips(mask: int) -> int:
    """The cards' face values added up: 1 for an ace, and 10 for a jack, a queen or a king."""
    low = popcount(mask & _PIP_DIGITS[0]) + 2 * popcount(mask & _PIP_DIGITS[1])
    return low + 4 * popcount(mask & _PIP_DIGITS[2]) + 8 * popcount(mask & _PIP_DIGITS[3])


@inline
def weight(mask: int, meld_rules: Record) -> int:
    """The weight of one copy of each card in the mask, wild cards left out."""
    digits = meld_rules.digits
    total = popcount(mask & digits[0]) + 2 * popcount(mask & digits[1])
    if meld_rules.dearest >= 4 * meld_rules.unit:
        total += 4 * popcount(mask & digits[2]) + 8 * popcount(mask & digits[3])
        if meld_rules.dearest >= 16 * meld_rules.unit:
            total += 16 * popcount(mask & digits[4]) + 32 * popcount(mask & digits[5])
    return total


@inline
def weight_of_copies(cards: Cards, among: int, meld_rules: Record) -> int:
    ones, twos = cards
    return weight(ones & among, meld_rules) + (2 * weight(twos & among, meld_rules) if twos else 0)


@inline
def value(mask: int, meld_rules: Record) -> int:
    """The cost of one copy of each card in the mask, wild cards left out."""
    return weight(mask, meld_rules) * meld_rules.unit


@inline
def is_wild(card: int, meld_rules: Record) -> bool:
    return has(meld_rules.wild_cards, card)


@inline
def weight_of_wild(card: int, meld_rules: Record) -> int:
    if card == JOKER:
        return meld_rules.joker_weight
    return meld_rules.two_weight if card % 13 == TWO else meld_rules.rank_weight


@inline
def longest_set(meld_rules: Record) -> int:
    return LONGEST_FREE_SET if meld_rules.free_sets else LONGEST_SET


@inline
def card_cost(card: int, meld_rules: Record) -> int:
    if is_wild(card, meld_rules):
        return weight_of_wild(card, meld_rules) * meld_rules.unit
    return value(1 << card, meld_rules)


@kernel
def in_runs(mask: int) -> int:
    """The cards that lie in a run of natural cards, ace low."""
    starts = mask & mask >> 1 & mask >> 2 & _ACE_TO_JACK  # with the next two cards held too
    return starts | starts << 1 | starts << 2


@kernel
def in_sets(mask: int) -> int:
    return mask & of_ranks(ranks_with(mask, 3))


@inline
def run_makers(suited: int) -> int:
    """The cards that would make a run with two cards of a mask, ace low. Some may be in it."""
    above, below = one_higher(suited), one_lower(suited)
    in_pairs, between_two = suited & (above | below), above & below
    return near(in_pairs, 1) | between_two


@inline
def set_makers(suited: int) -> int:
    return of_ranks(ranks_with(suited, 2))


@inline
def _high_aces_and_courts(mask: int) -> int:
    """Each ace of a mask, with the jack, queen and king of its suit."""
    return (mask & ACES) * (1 | _JACK_TO_KING)


@inline
def runnable(mask: int, wilds: int, meld_rules: Record) -> int:
    """The cards of a mask that might make a run with so many wild cards. Errs to more."""
    if wilds > 2 or (wilds == 2 and meld_rules.leeway):
        return mask
    if wilds == 0:
        found = in_runs(mask)
    else:
        found = near(mask, 1) | near(mask, 2) | (near(mask, 3) if wilds == 2 else 0)
    if meld_rules.ace_high:
        found |= _high_aces_and_courts(mask)
    return mask & found


@inline
def meldable(mask: int, repeated: int, wilds: int, meld_rules: Record) -> int:
    """The cards of a mask that might meld with so many wild cards. Errs to more.

    `repeated` has those that are held more than once, as the `twos` of a hand do.
    """
    for_sets = of_ranks(ranks_with(mask, 2 if wilds else 3))
    if meld_rules.free_sets:
        for_sets |= of_ranks(ranks_with(repeated & mask, 1))
    return runnable(mask, wilds, meld_rules) | mask & for_sets


@kernel
def card_at(suit: int, place: int) -> int:
    return 13 * suit + (0 if place == HIGH_ACE else place)


@kernel
def naturals_in(meld: Record, meld_rules: Record) -> int:
    """The mask of a meld's cards that fill their own place."""
    own = 0
    for i in range(meld.size):
        place = of_rank(meld.low) if meld.suit == NO_SUIT else 1 << card_at(meld.suit, meld.low + i)
        own |= 1 << meld.cards[i] & place
    return own & meld_rules.natural_cards


@kernel
def count_naturals(meld: Record, meld_rules: Record) -> int:
    """Only in a free set is a card's second copy natural too."""
    naturals = naturals_in(meld, meld_rules)
    if not (meld_rules.free_sets and meld.suit == NO_SUIT):
        return popcount(naturals)
    found = 0
    for i in range(meld.size):
        found += has(naturals, meld.cards[i])
    return found


# Which cards go with which, as masks. Wild cards play no part.


@kernel
def neighbours(cards: int) -> int:
    """The cards of the same suit as one of these, one or two ranks away."""
    return near(cards, 1) | near(cards, 2)


@kernel
def same_rank(cards: int) -> int:
    """The cards of the same rank as one of these, and of another suit."""
    return of_ranks(ranks_with(cards & SUITED, 1)) & ~cards | of_ranks(
        ranks_with(cards & SUITED, 2)
    )


@kernel
def partners(cards: int) -> int:
    return same_rank(cards) | neighbours(cards)


@kernel
def completing(cards: int) -> int:
    """The cards that would make a meld with two of these."""
    return run_makers(cards & SUITED) | set_makers(cards)


@kernel
def melds_with(card: int, first: int, second: int) -> int:
    """In how many ways a card melds with one of `first` and one of `second`. All are masks."""
    rank, next_to, two_off = same_rank(card), near(card, 1), near(card, 2)
    sets = popcount(rank & first) * popcount(rank & second) - popcount(rank & first & second)
    outwards = popcount(near(next_to & first, 1) & two_off & second)
    inwards = popcount(near(two_off & first, 1) & next_to & second)
    return sets + outwards + inwards + popcount(near(next_to & first, 2) & next_to & second)
