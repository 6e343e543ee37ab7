"""Prices every card that a hand could draw, in one visit to the hand's layouts.

A drawn card is loose, or it is in one meld. The rest of that meld is a *start*: held cards that
some draws would make into a meld. So a layout after the draw is a layout before it, with at most
one start among its loose cards. What that costs is the same for every card that finishes the start.
"""

import numpy as np

from paynme_env._core.bits import (
    CARDS,
    SUITED,
    Cards,
    get,
    minus,
    next_subset,
    of_rank,
    put,
    ranks_with,
    stretch,
    without_lowest,
)
from paynme_env._core.compiler.jit import Array, Record, inline, kernel, standalone
from paynme_env._core.intrinsics import copy_record, each, highest, lowest, popcount, scratch
from paynme_env._core.solver import candidates
from paynme_env._core.solver.candidates import CANDIDATES, cards_at, places_of
from paynme_env._core.solver.meld_rules import (
    HIGH_ACE,
    LONGEST_RUN,
    LONGEST_SET,
    MAX_HAND,
    MELD_RULES,
    SHORTEST,
    weight,
    weight_of_copies,
)
from paynme_env._core.solver.search import NUM_WEIGHTS, stranded

_MOST = 63  # candidates, and starts in one visit: each is a bit of a word

_START = np.dtype(
    [
        ("cards", "i8"),
        ("weight", "i8"),
        ("room", "i8"),
        ("finishers", "i8", MAX_HAND + 1),  # the draws that make it a meld, by wild cards to spare
    ]
)
_INDEX = np.dtype([("with_card", "i8", 52), ("needing_at_most", "i8", MAX_HAND + 1)])
_LAYOUT = np.dtype(
    [("loose", CARDS)]
    + [(name, "i8") for name in ("weight", "wilds", "unplaced", "untried", "starts")]
)
_WORK = np.dtype(
    [
        ("must_discard", "i8"),
        ("drawable", "i8"),
        ("melds", _INDEX),
        ("open", _INDEX),  # of the starts
        ("count", "i8"),
        ("starts", _START, _MOST),
        ("layouts", _LAYOUT, MAX_HAND),  # a stack, by the number of melds
        ("least", "i8"),  # the hand's weight
        ("less_one", "i8"),  # the same, with a discard if that helps
        ("melded_at", "i8", NUM_WEIGHTS),  # the draws that can meld and leave so much
    ]
)


@inline
def _clear(index: Record) -> None:
    for card in range(52):
        index.with_card[card] = 0
    for need in range(MAX_HAND + 1):
        index.needing_at_most[need] = 0


@inline
def _enter(index: Record, number: int, cards: int, need: int, wilds: int) -> None:
    for card in each(cards):
        index.with_card[np.uint64(card)] |= 1 << number
    for spare in range(wilds + 1):
        index.needing_at_most[spare] |= int(need <= spare) << number


@inline
def _best_discard(loose: int, unplaced: int, meld_rules: Record) -> int:
    """The weight of the dearest loose card, found one binary digit at a time. 0 if none is."""
    dearest = 0
    for digit in range(5, -1, -1):
        if digit < 2 or meld_rules.dearest >= 4 * meld_rules.unit:
            having = loose & meld_rules.digits[digit]
            loose, dearest = having if having else loose, dearest | int(having != 0) << digit
    return max(dearest, meld_rules.wild_weight * (unplaced > 0))


@inline
def _price(work: Record, layout: Record, meld_rules: Record) -> None:
    """A layout alone, and with each start that it leaves open."""
    (ones, twos), heavy, unplaced = get(layout.loose), layout.weight, layout.unplaced
    wilds, total = layout.wilds, heavy + stranded(unplaced, 0, meld_rules)
    work.least = min(work.least, total)
    work.less_one = min(work.less_one, total - _best_discard(ones | twos, unplaced, meld_rules))
    for number in each(layout.starts):
        start = work.starts[np.uint64(number)]
        total = heavy - start.weight + stranded(unplaced, start.room, meld_rules)
        spare = wilds - (work.must_discard & (total == 0))  # a wild card is then the discard
        total -= _best_discard(ones & ~start.cards | twos, unplaced - start.room, meld_rules)
        if spare >= 0:
            work.melded_at[np.uint64(total)] |= start.finishers[np.uint64(spare)]


@standalone
def _visit_layouts(found: Record, work: Record) -> None:
    """Price the starts that are listed so far, and empty the list."""
    meld_rules, root, depth = scratch(MELD_RULES), work.layouts[0], 0
    copy_record(meld_rules, found.meld_rules)  # a copy, which no write to `work` can change
    root.untried, root.starts = stretch(0, int(np.int64(found.count))), stretch(0, work.count)
    _price(work, root, meld_rules)
    while depth >= 0:
        layout, grown = work.layouts[depth], work.layouts[depth + 1]
        untried, starts = layout.untried, layout.starts
        if untried == 0:
            depth -= 1
            continue
        item = found.items[np.uint64(lowest(untried))]
        layout.untried = without_lowest(untried)  # `grown` may take a second copy of this meld
        for card in each(item.cards & ~layout.loose.twos):
            untried &= ~work.melds.with_card[np.uint64(card)]
            starts &= ~work.open.with_card[np.uint64(card)]
        put(grown.loose, minus(get(layout.loose), item.cards))
        grown.weight = layout.weight - weight(item.cards, meld_rules)
        grown.wilds, grown.unplaced = layout.wilds - item.need, layout.unplaced - item.room
        grown.untried = untried & work.melds.needing_at_most[np.uint64(grown.wilds)]
        grown.starts = starts & work.open.needing_at_most[np.uint64(grown.wilds)]
        _price(work, grown, meld_rules)
        depth += grown.untried != 0
    work.count = 0
    _clear(work.open)


@inline
def _add_start(found: Record, work: Record, cards: int, need: int, room: int) -> None:
    """Count the next start, whose finishers are written."""
    start = work.starts[work.count]
    if start.finishers[found.wilds] & work.drawable:
        start.cards, start.weight, start.room = cards, weight(cards, found.meld_rules), room
        _enter(work.open, work.count, cards, need, found.wilds)
        work.count += 1
        if work.count == _MOST:
            _visit_layouts(found, work)


@kernel
def _list_set_starts(found: Record, work: Record, held: int) -> None:
    for rank in each(ranks_with(held, 1 if found.wilds else 2)):
        chosen = free = held & of_rank(rank)
        while chosen:
            size, own_place = popcount(chosen) + 1, popcount(chosen & found.meld_rules.wild_cards)
            need, finishers = max(0, SHORTEST - size) + own_place, of_rank(rank) & ~chosen
            for spare in range(found.wilds + 1):
                work.starts[work.count].finishers[spare] = finishers * (need <= spare)
            _add_start(found, work, chosen, need, LONGEST_SET - size + own_place)
            chosen = next_subset(chosen, free)


@kernel
def _list_run_starts(found: Record, work: Record, held: int, suit: int) -> None:
    ace_high = found.meld_rules.ace_high != 0
    chosen = free = places_of(held, suit, ace_high)
    every_place = stretch(0, HIGH_ACE + ace_high)
    while chosen:
        cards, low, high = cards_at(chosen, suit), lowest(chosen), highest(chosen)
        size, own_place = popcount(chosen) + 1, popcount(cards & found.meld_rules.wild_cards)
        need, room = max(0, high - low + 1 - size, SHORTEST - size), min(size, LONGEST_RUN - size)
        if need <= min(room, found.wilds - own_place):
            for spare in range(found.wilds + 1):
                used = min(spare - own_place, room)
                longest = (size + used) * (used >= need)
                places = stretch(0, low + longest) & ~stretch(0, max(0, high + 1 - longest))
                finishers = cards_at(places & every_place & ~chosen, suit)
                work.starts[work.count].finishers[spare] = finishers
            _add_start(found, work, cards, need + own_place, room + own_place)
        chosen = next_subset(chosen, free)


@standalone
def after_draws(
    hand: Cards, meld_rules: Record, drawable: int, must_discard: bool, least: Array
) -> bool:
    """Fill in the least deadwood after drawing each card of a mask, none wild, and then discarding.

    Returns False, with no answer, for a hand with very many melds, and under house rules that free
    the melds or make the hand's wild cards differ.
    """
    found, work = scratch(CANDIDATES), scratch(_WORK)
    candidates.begin(found, hand, meld_rules)
    if meld_rules.free_sets or meld_rules.leeway or not found.wilds_are_plain:
        return False
    held = candidates.worth_being_natural(found)
    candidates.list_melds(found, held)
    if found.count > _MOST:
        return False

    _clear(work.melds)
    _clear(work.open)
    for number in range(np.int64(found.count)):
        _enter(work.melds, number, found.items[number].cards, found.items[number].need, found.wilds)
    work.count, work.drawable, work.must_discard = 0, drawable, must_discard
    root = work.layouts[0]
    put(root.loose, hand)
    root.weight = weight_of_copies(hand, SUITED, meld_rules)
    root.wilds = root.unplaced = found.wilds
    work.least = work.less_one = root.weight + stranded(found.wilds, 0, found.meld_rules)
    for level in range(work.least + 1):
        work.melded_at[level] = 0
    _list_set_starts(found, work, held)
    for suit in range(4):
        _list_run_starts(found, work, held, suit)
    _visit_layouts(found, work)

    for card in each(drawable):
        left_loose = min(work.least, work.less_one + weight(1 << card, meld_rules))
        least[card] = left_loose * meld_rules.unit
    for level in range(work.least):
        for card in each(work.melded_at[level] & drawable):
            least[card] = min(least[card], level * meld_rules.unit)
        drawable &= ~work.melded_at[level]
    return True
