"""Lists every meld and lay-off that a hand could make.

A candidate names only its natural cards. Wild cards are interchangeable, so it is enough to know
how many it needs and how many it has room for. Both numbers include wild cards that fill their own
place, as those are drawn from the same supply.
"""

import numpy as np

from paynme_env._bits.cardset import ACES, SUIT, Cards, count, distinct, ranks_with
from paynme_env._compile.jit import Record, inline, kernel
from paynme_env._compile.simd import highest, lowest, popcount
from paynme_env._solver.meld_rules import (
    ACE_HIGH,
    HIGH_ACE,
    LONGEST_RUN,
    LONGEST_SET,
    MAX_TABLE,
    NO_SUIT,
    SHORTEST,
    WILD_CARDS,
    natural_cards,
    naturals_in,
    runnable,
)

OWN = MAX_TABLE  # in place of a table meld's index: a meld of the player's own

# 14 cards make at most 6,144 runs: the subsets of 12 cards of a suit, the ace at either end.
# Each of four table runs takes at most 1,536 lay-offs. Sets add fewer than 100.
_MOST = 12_500
_LONG_SUIT = 6

CANDIDATE = np.dtype(
    [
        ("cards", "i8"),
        ("places", "i2"),  # of its natural cards in a run; 0 for a set
        ("need", "i1"),
        ("room", "i1"),  # for a lay-off: beyond the room that the table meld has anyway
        ("target", "i2"),  # the table meld, or OWN
        ("next", "i2"),  # for the search: the next candidate with the same lowest card
    ]
)
CANDIDATES = np.dtype(
    [
        ("count", "u8"),
        ("wilds", "i8"),  # how many the hand holds
        ("rules", "i8"),
        ("table_room", "i8"),  # for wild cards alone, on all the table's melds
        ("room_on", "i8", MAX_TABLE + 1),  # the same for each
        ("items", CANDIDATE, _MOST),
    ]
)


@inline
def _offer(found: Record, cards: int, places: int, need: int, room: int, target: int) -> None:
    """Writes the candidate in any case, and counts it if it is one: a branch would cost more."""
    own_place = popcount(cards & found.rules)
    index, fits = found.count, (need <= room) & (need + own_place <= found.wilds)
    item = found.items[index]
    item.cards, item.places, item.target = cards, places, target
    item.need = need + own_place
    item.room = room + own_place - found.room_on[target]
    found.count = index + np.uint64(fits)


@inline
def _too_few(free: int, taken: int) -> int:
    """The subsets of `free` up to this one are single cards, which only a lay-off can use."""
    above_lowest = free & (free - 1)
    return 0 if taken else max(above_lowest & -above_lowest, free & -free)


@inline
def _need_and_room(chosen: int, taken: int, spare: int) -> tuple[int, int]:
    """The fewest and the most wild cards that can join a run along with the places `chosen`."""
    places = chosen | taken
    size = popcount(places)
    gaps = highest(places) - lowest(places) + 1 - size
    return max(gaps, SHORTEST - size), min(spare + popcount(chosen), LONGEST_RUN - size)


@kernel
def _splits(chosen: int, taken: int, spare: int, need: int) -> bool:
    """Whether one end can be a run of its own at no cost in wild cards. It gains room, too."""
    cuts = chosen
    while cuts:
        cut = cuts & -cuts
        cuts ^= cut
        below = cut < taken or taken == 0
        end = chosen & (2 * cut - 1 if below else -cut)
        end_need, end_room = _need_and_room(end, 0, 0)
        rest_need, rest_room = _need_and_room(chosen ^ end, taken, spare)
        if end_need <= end_room and rest_need <= rest_room and end_need + rest_need <= need:
            return True
    return False


@inline
def _offer_runs(found: Record, held: int, suit: int, taken: int, spare: int, target: int) -> None:
    """Every way to add held cards of a suit to the places `taken`.

    `spare` is the natural cards in those places less the cards used wild there. A long suit has
    thousands of ways, so those with a gap are left out where two shorter ones do as well.
    """
    free = held >> 13 * suit & SUIT
    if found.rules & ACE_HIGH:
        free |= (free & 1) << HIGH_ACE
    free &= ~taken
    chosen, long_suit = free, popcount(free) >= _LONG_SUIT
    while chosen > _too_few(free, taken):
        need, room = _need_and_room(chosen, taken, spare)
        if long_suit and 0 < need <= min(room, found.wilds) and _splits(chosen, taken, spare, need):
            room = 0
        _offer(found, (chosen & SUIT | chosen >> HIGH_ACE) << 13 * suit, chosen, need, room, target)
        chosen = (chosen - 1) & free


@inline
def _offer_sets(found: Record, free: int, taken: int, spare: int, target: int) -> None:
    """Every way to add cards of one rank to a set that has `taken` cards."""
    chosen = free
    while chosen > _too_few(free, taken):
        size = taken + popcount(chosen)
        room = min(spare + popcount(chosen), LONGEST_SET - size)
        _offer(found, chosen, 0, max(0, SHORTEST - size), room, target)
        chosen = (chosen - 1) & free


@inline
def begin(found: Record, hand: Cards, rules: int) -> None:
    found.count = found.table_room = found.room_on[OWN] = 0
    found.wilds, found.rules = count(hand, rules & WILD_CARDS), rules


@kernel
def list_lay_offs(found: Record, hand: Cards, table: Record) -> None:
    held = distinct(hand) & natural_cards(found.rules)
    for target in range(table.count):
        meld = table.melds[target]
        naturals = naturals_in(meld, found.rules)
        spare = 2 * popcount(naturals) - meld.size
        longest = LONGEST_SET if meld.suit == NO_SUIT else LONGEST_RUN
        found.room_on[target] = min(spare, longest - meld.size)
        found.table_room += found.room_on[target]
        if meld.suit == NO_SUIT:
            _offer_sets(found, held & ACES << meld.low & ~naturals, meld.size, spare, target)
        else:
            _offer_runs(found, held, meld.suit, (1 << meld.size) - 1 << meld.low, spare, target)


@kernel
def list_melds(found: Record, held: int) -> None:
    """`held` is the mask of the cards that may be natural in them."""
    ranks = ranks_with(held, 2 if found.wilds else 3)
    while ranks:
        _offer_sets(found, held & ACES << lowest(ranks), 0, 0, OWN)
        ranks &= ranks - 1
    held = runnable(held, found.wilds, found.rules)
    for suit in range(4):
        _offer_runs(found, held, suit, 0, 0, OWN)
