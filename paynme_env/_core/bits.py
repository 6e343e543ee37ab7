"""Cards as bits.

A *mask* is a set of numbers below 64 as the bits of one word: of cards, it has bit `id` set for
each. `Cards` can hold copies. It is two masks, `ones` and `twos`, that give each suited card's
count (0-3) in binary. The jokers' count sits above the suited cards in `ones`.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from paynme_env._core.compiler.jit import Array, Record, inline, kernel
from paynme_env._core.intrinsics import each, gather, popcount, spread
from paynme_env.cards import JOKER

Cards = tuple[int, int]
CARDS = np.dtype([("ones", "i8"), ("twos", "i8")])

SUIT = (1 << 13) - 1  # the spades; shift by 13 for each further suit
SUITED = (1 << JOKER) - 1
ACES = 1 | 1 << 13 | 1 << 26 | 1 << 39
KINGS = ACES << 12
EVERY_CARD = -1


@inline
def has(mask: int, member: int) -> bool:
    return mask >> member & 1 == 1


@inline
def lowest_only(mask: int) -> int:
    return mask & -mask


@inline
def without_lowest(mask: int) -> int:
    return mask & (mask - 1)


@inline
def stretch(low: int, size: int) -> int:
    """So many members in a row, from `low` up."""
    return (1 << size) - 1 << low


@inline
def next_subset(subset: int, whole: int) -> int:
    """Counting down from `whole`, this visits each of its subsets once."""
    return (subset - 1) & whole


def mask_of(cards: Iterable[int]) -> int:
    return sum(1 << card for card in set(cards))


def pack(cards: Iterable[int]) -> Cards:
    """`Cards` from ids, outside a kernel. The caller has checked the copies."""
    held = list(cards)
    suited = {card: held.count(card) for card in held if card != JOKER}
    ones = mask_of(card for card, count in suited.items() if count & 1)
    twos = mask_of(card for card, count in suited.items() if count & 2)
    return ones + (held.count(JOKER) << JOKER), twos


def unpack(stored: Any) -> tuple[int, ...]:
    """Ascending ids from a stored `Cards`, outside a kernel."""
    return ids_of(stored.item())


def ids_of(cards: Cards) -> tuple[int, ...]:
    ones, twos = cards
    found, rest = [], (ones | twos) & SUITED
    while rest:
        card = (rest & -rest).bit_length() - 1
        found += [card] * ((ones >> card & 1) + 2 * (twos >> card & 1))
        rest ^= 1 << card
    return (*found, *[JOKER] * (ones >> JOKER))


@kernel
def get(stored: Record) -> Cards:
    return stored.ones, stored.twos


@kernel
def put(stored: Record, cards: Cards) -> None:
    stored.ones, stored.twos = cards


@kernel
def plus(cards: Cards, mask: int) -> Cards:
    """With one more copy of each card in the mask."""
    ones, twos = cards
    carry = ones & mask & SUITED
    return ones + mask - 2 * carry, twos + carry


@kernel
def minus(cards: Cards, mask: int) -> Cards:
    """With one copy fewer of each card in the mask."""
    ones, twos = cards
    borrow = ~ones & mask & SUITED
    return ones - mask + 2 * borrow, twos - borrow


@kernel
def add(stored: Record, card: int) -> None:
    put(stored, plus(get(stored), 1 << card))


@kernel
def remove(stored: Record, card: int) -> None:
    put(stored, minus(get(stored), 1 << card))


@kernel
def distinct(cards: Cards) -> int:
    """The mask of the cards that have at least one copy."""
    ones, twos = cards
    return (ones | twos) & SUITED | int(ones > SUITED) << JOKER


@kernel
def copies(cards: Cards, card: int) -> int:
    ones, twos = cards
    return ones >> JOKER if card == JOKER else (ones >> card & 1) + 2 * (twos >> card & 1)


@kernel
def without(cards: Cards, some: Cards) -> Cards:
    """Less some of them."""
    while some != (0, 0):
        cards, some = minus(cards, distinct(some)), minus(some, distinct(some))
    return cards


@kernel
def changed(before: Cards, after: Cards) -> int:
    """The mask of the cards that came or went."""
    suited = (before[0] ^ after[0] | before[1] ^ after[1]) & SUITED
    return suited | int(copies(before, JOKER) != copies(after, JOKER)) << JOKER


@kernel
def count(cards: Cards, among: int) -> int:
    """How many copies there are of the cards in a mask, such as EVERY_CARD."""
    ones, twos = cards
    jokers = (ones >> JOKER) * (among >> JOKER & 1)
    return popcount(ones & among & SUITED) + 2 * popcount(twos & among) + jokers


@inline
def of_rank(rank: int) -> int:
    """That rank in all four suits."""
    return ACES << rank


@inline
def of_ranks(ranks: int) -> int:
    """The cards of a 13-bit mask of ranks, in all four suits."""
    return ACES * ranks


@inline
def in_suit(ranks: int, suit: int) -> int:
    """The cards of a mask of ranks, in one suit."""
    return (ranks & SUIT) << 13 * suit


@inline
def ranks_in_suit(mask: int, suit: int) -> int:
    return mask >> 13 * suit & SUIT


@inline
def one_higher(mask: int) -> int:
    """The card above each suited card of a mask. Nothing follows a king."""
    return (mask & ~KINGS) << 1


@inline
def one_lower(mask: int) -> int:
    return (mask & ~ACES) >> 1


@inline
def suits_with(mask: int, rank: int) -> int:
    """A bit for each of the four suits in which a mask holds that rank."""
    as_aces = mask >> rank & ACES
    return (as_aces | as_aces >> 12 | as_aces >> 24 | as_aces >> 36) & 15


@inline
def in_suits(suits: int, rank: int) -> int:
    """The way back from `suits_with`."""
    return ((suits | suits << 12 | suits << 24 | suits << 36) & ACES) << rank


@kernel
def ranks_with(mask: int, least: int) -> int:
    """The 13-bit mask of the ranks that have at least 1, 2 or 3 suits in a mask."""
    spades, hearts, diamonds, clubs = mask, mask >> 13, mask >> 26, mask >> 39
    major, minor = spades | hearts, diamonds | clubs
    if least == 1:
        return (major | minor) & SUIT
    if least == 2:
        return (spades & hearts | diamonds & clubs | major & minor) & SUIT
    return (spades & hearts & minor | diamonds & clubs & major) & SUIT


@kernel
def near(mask: int, distance: int) -> int:
    """The suited cards exactly `distance` ranks from a card of their suit in the mask."""
    low = (SUIT >> distance) * ACES
    return (mask & low) << distance | (mask >> distance) & low


@inline
def write_counts(counts: Array, cards: Cards) -> None:
    """Fill 53 counts, 16 at a time. The last 16 overlap the ones before."""
    ones, twos = cards
    spread(counts, 0, ones, twos)
    spread(counts, 16, ones >> 16, twos >> 16)
    spread(counts, 32, ones >> 32, twos >> 32)
    spread(counts, 36, ones >> 36, twos >> 36)
    counts[JOKER] = ones >> JOKER


@inline
def write_mask(counts: Array, mask: int) -> None:
    write_counts(counts, (mask, 0))


@inline
def read_mask(counts: Array, test: int) -> int:
    """The mask of the cards whose count has a bit in common with `test`."""
    low = gather(counts, 0, test) | gather(counts, 16, test) << 16
    return low | gather(counts, 32, test) << 32 | gather(counts, 37, test) << 37


@kernel
def read_counts(counts: Array) -> Cards:
    ones = read_mask(counts, 1) & SUITED | int(np.int64(counts[JOKER])) << JOKER
    return ones, read_mask(counts, 2) & SUITED


@kernel
def append_to(cards: Array, size: int, more: Cards) -> int:
    """List cards after the first `size` in an array. Returns the new size."""
    while more != (0, 0):
        mask = distinct(more)
        more = minus(more, mask)
        for card in each(mask):
            cards[size] = card
            size += 1
    return size
