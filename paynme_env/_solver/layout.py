"""Turns the search's choice into real melds, with each wild card in a place."""

import numpy as np

from paynme_env._bits.bitset import has, stretch, without_lowest
from paynme_env._bits.cardset import CARDS, Cards, distinct, get, minus, put, remove
from paynme_env._compile.jit import Record, kernel, standalone
from paynme_env._compile.simd import copy_record, highest, lowest, popcount, scratch
from paynme_env._solver import costs
from paynme_env._solver.answer import ANSWER, EXACT
from paynme_env._solver.candidates import CANDIDATES, OWN
from paynme_env._solver.meld_rules import HIGH_ACE, MELD, MELDS, NO_SUIT, card_at
from paynme_env._solver.search import search

LAYOUT = np.dtype([("cost", "i8"), ("loose", CARDS), ("own", MELDS), ("table", MELDS)])


@kernel
def _take_wild(layout: Record, meld_rules: Record) -> int:
    card = lowest(distinct(get(layout.loose)) & meld_rules.wild_cards)
    remove(layout.loose, card)
    return card


@kernel
def _grow_set(layout: Record, meld: Record, naturals: int, wilds: int, meld_rules: Record) -> None:
    for _ in range(popcount(naturals) + wilds):
        meld.cards[meld.size] = lowest(naturals) if naturals else _take_wild(layout, meld_rules)
        meld.size += 1
        naturals = without_lowest(naturals)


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
    layout: Record, meld: Record, cards: int, places: int, wilds: int, meld_rules: Record
) -> None:
    if meld.suit == NO_SUIT:
        _grow_set(layout, meld, cards, wilds, meld_rules)
    else:
        _grow_run(layout, meld, places, wilds, meld_rules)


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

    spare = found.wilds
    for level in range(answer.chosen_count):
        item = found.items[answer.chosen[level]]
        hand = minus(hand, item.cards)
        spare -= item.need
    put(layout.loose, hand)

    for level in range(answer.chosen_count):
        item = found.items[answer.chosen[level]]
        if item.target == OWN:
            meld = layout.own.melds[layout.own.count]
            layout.own.count += 1
            suit, rank = divmod(highest(item.cards), 13)
            meld.suit, meld.low, meld.size = suit if item.places else NO_SUIT, rank, 0
        else:
            meld = layout.table.melds[item.target]
        extra = min(spare, item.room + found.room_on[item.target] - item.need)
        spare -= extra
        found.room_on[item.target] = 0
        wilds = item.need + extra - popcount(item.cards & meld_rules.wild_cards)
        _grow(layout, meld, item.cards, item.places, wilds, meld_rules)

    for target in range(table.count):
        extra = min(spare, found.room_on[target])
        spare -= extra
        _grow(layout, layout.table.melds[target], 0, 0, extra, meld_rules)
