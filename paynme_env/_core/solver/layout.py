"""Turns the search's choice into real melds, with each wild card in a place."""

import numpy as np

from paynme_env._core.bits import (
    CARDS,
    SUITED,
    Cards,
    append_to,
    count,
    get,
    has,
    put,
    ranks_with,
    remove,
    stretch,
)
from paynme_env._core.compiler.jit import Record, kernel, standalone
from paynme_env._core.intrinsics import copy_record, highest, lowest, popcount, scratch
from paynme_env._core.solver import costs
from paynme_env._core.solver.candidates import CANDIDATES, OWN, natural_cards, without
from paynme_env._core.solver.meld_rules import (
    HIGH_ACE,
    MELD,
    MELDS,
    NO_SUIT,
    SHORTEST,
    card_at,
    longest_set,
)
from paynme_env._core.solver.search import ANSWER, EXACT, first_by_weight, meld_alone, search

LAYOUT = np.dtype([("cost", "i8"), ("loose", CARDS), ("own", MELDS), ("table", MELDS)])


@kernel
def _take_wild(layout: Record, meld_rules: Record) -> int:
    card = first_by_weight(get(layout.loose), -1, meld_rules)
    remove(layout.loose, card)
    return card


@kernel
def _grow_set(
    layout: Record, meld: Record, naturals: Cards, wilds: int, meld_rules: Record
) -> None:
    meld.size = append_to(meld.cards, meld.size, naturals)
    for _ in range(wilds):
        meld.cards[meld.size] = _take_wild(layout, meld_rules)
        meld.size += 1


@kernel
def _grow_run(layout: Record, meld: Record, places: int, wilds: int, meld_rules: Record) -> None:
    """Wild cards fill the gaps, then go above the run while there is room, then below it."""
    before = scratch(MELD)
    copy_record(before, meld)
    old = stretch(meld.low, meld.size)
    meld.size = popcount(old | places) + wilds
    top = HIGH_ACE if meld_rules.ace_high else HIGH_ACE - 1
    meld.low = min(lowest(old | places), top + 1 - meld.size)
    for i in range(meld.size):
        place = meld.low + i
        if has(old, place):
            meld.cards[i] = before.cards[place - before.low]
        elif has(places, place):
            meld.cards[i] = card_at(meld.suit, place)
        else:
            meld.cards[i] = _take_wild(layout, meld_rules)


@kernel
def _grow(
    layout: Record, meld: Record, cards: Cards, places: int, wilds: int, meld_rules: Record
) -> None:
    if meld.suit == NO_SUIT:
        _grow_set(layout, meld, cards, wilds, meld_rules)
    else:
        _grow_run(layout, meld, places, wilds, meld_rules)


@kernel
def _new_meld(layout: Record, suit: int, low: int) -> Record:
    meld = layout.own.melds[layout.own.count]
    layout.own.count += 1
    meld.suit, meld.low, meld.size = suit, low, 0
    return meld


@kernel
def _meld_wilds(layout: Record, wilds: int, meld_rules: Record) -> None:
    """As sets of the wild rank, which take no other card; five that no set can hold, as a run."""
    rank = highest(ranks_with(meld_rules.wild_cards & SUITED, 1))
    while wilds:
        fits_a_set = wilds <= longest_set(meld_rules)
        size = wilds if wilds < 2 * SHORTEST or fits_a_set else SHORTEST + (wilds % SHORTEST != 0)
        meld = _new_meld(layout, NO_SUIT, rank)
        _grow_set(layout, meld, (0, 0), size, meld_rules)
        if size > longest_set(meld_rules):
            meld.suit, meld.low = 0, 0
        wilds -= size


@standalone
def arrange(hand: Cards, meld_rules: Record, table: Record, cap: int, layout: Record) -> None:
    """Fill `layout` with the cheapest melds and lay-offs. `table` is left as it is.

    `cap` is a cost that the hand is known to reach, or EXACT. It only saves time.
    """
    found, answer = scratch(CANDIDATES), scratch(ANSWER)
    costs.list_candidates(hand, meld_rules, table, found)
    search(found, hand, 0, cap, EXACT, answer)
    layout.cost, layout.own.count = answer.deadwood, 0
    copy_record(layout.table, table)

    need, room = 0, found.table_room
    for level in range(answer.chosen_count):
        item = found.items[answer.chosen[level]]
        hand, need, room = without(hand, item), need + item.need, room + item.room
    put(layout.loose, hand)
    alone = found.wilds - need if meld_alone(found.wilds, need, room, meld_rules) else 0
    spare = found.wilds - need - alone

    for level in range(answer.chosen_count):
        item = found.items[answer.chosen[level]]
        if item.target == OWN:
            suit, rank = divmod(highest(item.cards), 13)
            meld = _new_meld(layout, suit if item.places else NO_SUIT, rank)
        else:
            meld = layout.table.melds[item.target]
        extra = min(spare, item.room + found.room_on[item.target] - item.need)
        spare -= extra
        found.room_on[item.target] = 0
        naturals = natural_cards(item)
        wilds = item.need + extra - count(naturals, meld_rules.wild_cards)
        _grow(layout, meld, naturals, item.places, wilds, meld_rules)

    for target in range(table.count):
        extra = min(spare, found.room_on[target])
        spare -= extra
        _grow(layout, layout.table.melds[target], (0, 0), 0, extra, meld_rules)
    _meld_wilds(layout, alone, meld_rules)
