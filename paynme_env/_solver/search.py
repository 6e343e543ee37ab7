"""Finds the cheapest ways to pack any hand's candidates, by branch and bound.

The search is depth-first. It takes the lowest undecided card, and tries each candidate that starts
with it, then leaves it loose. Cards that can no longer meld are charged at once, and a branch is
cut when what it has been charged could not improve any answer.

The first cheapest layout that it meets is the one that `arrange` gives. Scores depend on that
choice, so the order of the search is part of the rules.
"""

import numpy as np

from paynme_env._cardset import SUITED, Cards, distinct, minus
from paynme_env._jit import Record, inline, kernel
from paynme_env._simd import lowest, scratch
from paynme_env._solver.answer import conclude, stranded
from paynme_env._solver.candidates import OWN
from paynme_env._solver.rules import (
    DEAREST_NATURAL,
    MAX_HAND,
    meldable,
    natural_cards,
    unit,
    weight_of_copies,
)

_END = -1
_FIELDS = ("ones", "twos", "loose", "weight", "need", "room", "targets", "next", "chosen")
_FRAME = np.dtype([(name, "i8") for name in _FIELDS])
_WORK = np.dtype([("frames", _FRAME, MAX_HAND + 1), ("first", "i2", 52)])


@inline
def _link(found: Record, work: Record) -> tuple[int, int]:
    """Chain the candidates by lowest card. Returns the cards in any, and in any lay-off."""
    for card in range(52):
        work.first[card] = _END
    usable = layable = 0
    for index in range(np.int64(found.count) - 1, -1, -1):
        item = found.items[index]
        item.next, work.first[lowest(item.cards)] = work.first[lowest(item.cards)], index
        usable |= item.cards
        layable |= 0 if item.target == OWN else item.cards
    return usable, layable


@inline
def _mark(answer: Record, cards: int, level: int, ceiling: int) -> None:
    """Marks hold for all heavier levels too, so that one look tells if a branch is of use."""
    while level < ceiling and cards & ~answer.loose_at[level]:
        answer.loose_at[level] |= cards
        level += 1


@kernel
def search(found: Record, hand: Cards, wanted: int, cap: int, slack: int, answer: Record) -> None:
    """Fill in the answer. `costs.after_discards` describes `wanted`, `cap` and `slack`."""
    work = scratch(_WORK)
    rules, wilds = found.rules, found.wilds
    usable, layable = _link(found, work)
    ones, twos = hand[0] & natural_cards(rules), hand[1] & natural_cards(rules)
    loose = distinct(hand) & ~natural_cards(rules)
    heaviest = weight_of_copies(hand, SUITED, rules) + stranded(wilds, 0)
    least = min(heaviest, cap // unit(rules)) + 1
    ceiling = min(heaviest, (cap + DEAREST_NATURAL) // unit(rules)) + 1 if wanted else 0
    margin = (slack + DEAREST_NATURAL) // unit(rules) + 1
    for level in range(ceiling):
        answer.loose_at[level] = 0

    weight = need = targets = depth = 0
    room, given_up, card, index = found.table_room, ~usable, -1, _END
    while True:
        held = (ones | twos) & ~given_up
        held &= meldable(held, wilds - need, rules) | layable
        weight += weight_of_copies((ones, twos), ~held, rules)
        loose |= (ones | twos) & ~held
        spare = wanted & (loose | held) & (-1 if need < wilds else ~rules)  # possible discards
        if weight < least or (weight < ceiling and spare & ~answer.loose_at[weight]):
            if held:
                frame = work.frames[depth]
                depth += 1
                frame.ones, frame.twos, frame.loose = ones & held, twos & held, loose
                frame.weight, frame.need, frame.room, frame.targets = weight, need, room, targets
                # A second copy of a card goes on from the first one's candidate.
                frame.next = index if lowest(held) == card else work.first[lowest(held)]
            else:
                total = weight + stranded(wilds, room)
                if total < least:
                    least, answer.chosen_count = total, depth
                    for level in range(depth):
                        answer.chosen[level] = work.frames[level].chosen
                if spare:
                    ceiling = min(ceiling, total + margin)
                    _mark(answer, spare & ~rules, total, ceiling)
                    _mark(answer, spare & rules, weight + stranded(wilds - 1, room), ceiling)

        while depth:
            weight = work.frames[depth - 1].weight
            if weight < least or (weight < ceiling and wanted & ~answer.loose_at[weight]):
                break
            depth -= 1
        if depth == 0:
            conclude(answer, least, ceiling, wanted, rules)
            return
        frame = work.frames[depth - 1]
        ones, twos, loose, index = frame.ones, frame.twos, frame.loose, frame.next
        need, room, targets = frame.need, frame.room, frame.targets
        card = lowest(ones | twos)
        while index != _END:
            item = found.items[np.uint64(index)]
            missing = item.cards & ~(ones | twos) | targets >> item.target & 1
            if (missing == 0) & (need + item.need <= wilds):
                break
            index = item.next
        if index == _END:
            given_up = 1 << card
            depth -= 1
        else:
            item = found.items[index]
            given_up, frame.chosen, frame.next = 0, index, item.next
            ones, twos = minus((ones, twos), item.cards)
            need, room = need + item.need, room + item.room
            targets |= 1 << item.target & ~(1 << OWN)
