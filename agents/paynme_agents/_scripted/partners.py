"""Which cards go with which, as masks. Wild cards play no part here."""

from paynme_env._kit.bits import (
    SUITED,
    highest,
    lowest_only,
    near,
    of_rank,
    of_ranks,
    popcount,
    ranks_with,
)
from paynme_env._kit.kernels import kernel
from paynme_env._kit.solver import run_makers, set_makers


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
def highest_card(cards: int) -> int:
    """The mask of one card of the highest rank, that of the lowest id; 0 if there is none."""
    return lowest_only(cards & of_rank(highest(ranks_with(cards, 1) | 1)))


@kernel
def melds_with(card: int, first: int, second: int) -> int:
    """In how many ways a card melds with one of `first` and one of `second`. All are masks."""
    rank, next_to, two_off = same_rank(card), near(card, 1), near(card, 2)
    sets = popcount(rank & first) * popcount(rank & second) - popcount(rank & first & second)
    outwards = popcount(near(next_to & first, 1) & two_off & second)
    inwards = popcount(near(two_off & first, 1) & next_to & second)
    return sets + outwards + inwards + popcount(near(next_to & first, 2) & next_to & second)
