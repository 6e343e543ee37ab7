"""Which cards go with which, as masks. Wild cards play no part here."""

from paynme_env._bits.cardset import ACES, SUITED, near, ranks_with
from paynme_env._compile.jit import kernel
from paynme_env._compile.simd import popcount


@kernel
def neighbours(cards: int) -> int:
    """The cards of the same suit as one of these, one or two ranks away."""
    return near(cards, 1) | near(cards, 2)


@kernel
def same_rank(cards: int) -> int:
    """The cards of the same rank as one of these, and of another suit."""
    return ranks_with(cards & SUITED, 1) * ACES & ~cards | ranks_with(cards & SUITED, 2) * ACES


@kernel
def partners(cards: int) -> int:
    return same_rank(cards) | neighbours(cards)


@kernel
def completing(cards: int) -> int:
    """The cards that would make a meld with two of these."""
    pairs = cards & cards >> 1 & ACES * 0xFFF
    split = cards & cards >> 2 & ACES * 0x7FF
    return near(pairs | pairs << 1, 1) | split << 1 | ranks_with(cards, 2) * ACES


@kernel
def melds_with(card: int, first: int, second: int) -> int:
    """In how many ways a card melds with one of `first` and one of `second`. All are masks."""
    rank, next_to, two_off = same_rank(card), near(card, 1), near(card, 2)
    sets = popcount(rank & first) * popcount(rank & second) - popcount(rank & first & second)
    outwards = popcount(near(next_to & first, 1) & two_off & second)
    inwards = popcount(near(two_off & first, 1) & next_to & second)
    return sets + outwards + inwards + popcount(near(next_to & first, 2) & next_to & second)
