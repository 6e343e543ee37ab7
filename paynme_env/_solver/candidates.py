"""Lists every meld and lay-off that a hand could make.

A candidate names only its natural cards. Wild cards are interchangeable, so it is enough to know
how many it needs and how many it has room for. Both numbers include wild cards that fill their own
place, as those are drawn from the same supply.
"""

import numpy as np

from paynme_env._bits.bitset import lowest_only, next_subset, stretch, without_lowest
from paynme_env._bits.cardset import (
    Cards,
    count,
    distinct,
    in_suit,
    of_rank,
    ranks_in_suit,
    ranks_with,
)
from paynme_env._compile.iteration import each
from paynme_env._compile.jit import Record, inline, kernel, standalone
from paynme_env._compile.simd import copy_record, highest, lowest, popcount
from paynme_env._solver.meld_rules import (
    HIGH_ACE,
    LONGEST_RUN,
    LONGEST_SET,
    MAX_TABLE,
    MELD_RULES,
    NO_SUIT,
    SHORTEST,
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
        ("meld_rules", MELD_RULES),
        ("table_room", "i8"),  # for wild cards alone, on all the table's melds
        ("room_on", "i8", MAX_TABLE + 1),  # the same for each
        ("items", CANDIDATE, _MOST),
    ]
)


@inline
def _offer(found: Record, cards: int, places: int, need: int, room: int, target: int) -> None:
    """Writes the candidate in any case, and counts it if it is one: a branch would cost more."""
    own_place = popcount(cards & found.meld_rules.wild_cards)
    index, fits = found.count, (need <= room) & (need + own_place <= found.wilds)
    item = found.items[index]
    item.cards, item.places, item.target = cards, places, target
    item.need = need + own_place
    item.room = room + own_place - found.room_on[target]
    found.count = index + np.uint64(fits)


@inline
def _too_few(free: int, taken: int) -> int:
    """The subsets of `free` up to this one are single cards, which only a lay-off can use."""
    return 0 if taken else max(lowest_only(without_lowest(free)), lowest_only(free))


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
    for cut in each(chosen):
        is_lower_end = 1 << cut < taken or taken == 0
        end = chosen & (stretch(0, cut + 1) if is_lower_end else ~stretch(0, cut))
        end_need, end_room = _need_and_room(end, 0, 0)
        rest_need, rest_room = _need_and_room(chosen ^ end, taken, spare)
        if end_need <= end_room and rest_need <= rest_room and end_need + rest_need <= need:
            return True
    return False


@inline
def _places_of(held: int, suit: int, ace_high: bool) -> int:
    """The places in a run that a suit's cards can fill. An ace may have two."""
    ranks = ranks_in_suit(held, suit)
    return ranks | (ranks & 1) << HIGH_ACE if ace_high else ranks


@inline
def _cards_at(places: int, suit: int) -> int:
    return in_suit(places | places >> HIGH_ACE, suit)


@inline
def _offer_runs(found: Record, held: int, suit: int, taken: int, spare: int, target: int) -> None:
    """Every way to add held cards of a suit to the places `taken`.

    `spare` is the natural cards in those places less the cards used wild there. A long suit has
    thousands of ways, so those with a gap are left out where two shorter ones do as well.
    """
    free = _places_of(held, suit, found.meld_rules.ace_high != 0) & ~taken
    chosen, long_suit = free, popcount(free) >= _LONG_SUIT
    while chosen > _too_few(free, taken):
        need, room = _need_and_room(chosen, taken, spare)
        if long_suit and 0 < need <= min(room, found.wilds) and _splits(chosen, taken, spare, need):
            room = 0
        _offer(found, _cards_at(chosen, suit), chosen, need, room, target)
        chosen = next_subset(chosen, free)


@inline
def _offer_sets(found: Record, free: int, taken: int, spare: int, target: int) -> None:
    """Every way to add cards of one rank to a set that has `taken` cards."""
    chosen = free
    while chosen > _too_few(free, taken):
        size = taken + popcount(chosen)
        room = min(spare + popcount(chosen), LONGEST_SET - size)
        _offer(found, chosen, 0, max(0, SHORTEST - size), room, target)
        chosen = next_subset(chosen, free)


@inline
def begin(found: Record, hand: Cards, meld_rules: Record) -> None:
    found.count = found.table_room = found.room_on[OWN] = 0
    found.wilds = count(hand, meld_rules.wild_cards)
    copy_record(found.meld_rules, meld_rules)


@kernel
def list_lay_offs(found: Record, hand: Cards, table: Record) -> None:
    held = distinct(hand) & found.meld_rules.natural_cards
    for target in range(table.count):
        meld = table.melds[target]
        naturals = naturals_in(meld, found.meld_rules)
        spare = 2 * popcount(naturals) - meld.size
        longest = LONGEST_SET if meld.suit == NO_SUIT else LONGEST_RUN
        found.room_on[target] = min(spare, longest - meld.size)
        found.table_room += found.room_on[target]
        if meld.suit == NO_SUIT:
            _offer_sets(found, held & of_rank(meld.low) & ~naturals, meld.size, spare, target)
        else:
            _offer_runs(found, held, meld.suit, stretch(meld.low, meld.size), spare, target)


@standalone
def list_melds(found: Record, held: int) -> None:
    """`held` is the mask of the cards that may be natural in them."""
    for rank in each(ranks_with(held, 2 if found.wilds else 3)):
        _offer_sets(found, held & of_rank(rank), 0, 0, OWN)
    held = runnable(held, found.wilds, found.meld_rules)
    for suit in range(4):
        _offer_runs(found, held, suit, 0, 0, OWN)
