"""Visits every layout of a hand that has few candidates and no copies in its melds.

Most hands are such. With the candidates as the bits of one word, a layout takes a few operations
and no decision, which beats any pruning. `search` takes the other hands.
"""

import numpy as np

from paynme_env._core.bits import (
    SUITED,
    Cards,
    distinct,
    ranks_with,
    stretch,
    suits_with,
    without_lowest,
)
from paynme_env._core.compiler.jit import Record, inline, kernel, standalone
from paynme_env._core.intrinsics import copy_record, gather, lowest, scratch
from paynme_env._core.solver.candidates import OWN
from paynme_env._core.solver.meld_rules import MAX_HAND, MELD_RULES, weight, weight_of_copies
from paynme_env._core.solver.search import conclude, stranded

MOST_CANDIDATES = 48

Part = tuple[int, int, int, int]
"""A layout: the candidates that may still join it, the weight of its loose natural cards, the wild
cards that it does not need, and those that it has no room for (below zero if it has spare room)."""
_PART = np.dtype([(name, "i8") for name in ("untried", "weight", "wilds", "unplaced", "loose")])
_WORK = np.dtype(
    [
        ("weight", "i8", MOST_CANDIDATES),
        ("ranks", "i2", MOST_CANDIDATES),
        ("suits", "i2", MOST_CANDIDATES),
        ("goes_with", "i8", MOST_CANDIDATES),  # the candidates that share no card with it
        ("needing_at_most", "i8", MAX_HAND + 1),  # the candidates, by wild cards
        ("parts", _PART, MOST_CANDIDATES + 2),  # a stack of layouts that may take further melds
    ]
)


@inline
def _sharing(work: Record, i: int, start: int) -> int:
    """Two melds share a card just if they share a rank and a suit."""
    by_rank = gather(work.ranks, start, work.ranks[i])
    return (by_rank & gather(work.suits, start, work.suits[i])) << start


@inline
def _index(found: Record, work: Record) -> int:
    """Work out which candidates go together. Returns the cards in any of them."""
    usable, count = 0, np.int64(found.count)
    for i in range(MOST_CANDIDATES):
        work.ranks[i] = work.suits[i] = 0
    for need in range(MAX_HAND + 1):
        work.needing_at_most[need] = 0
    for i in range(count):
        item = found.items[i]
        ranks = ranks_with(item.cards, 1)
        work.ranks[i], work.suits[i] = ranks, suits_with(item.cards, lowest(ranks))
        work.weight[i] = weight(item.cards, found.meld_rules)
        work.needing_at_most[np.uint8(item.need)] |= 1 << i
        usable |= item.cards
    for i in range(count):
        work.goes_with[i] = ~(_sharing(work, i, 0) | _sharing(work, i, 16))
        if count > 32:
            work.goes_with[i] &= ~_sharing(work, i, 32)
        if found.items[i].target != OWN:  # a table meld takes one lay-off, of any length
            for j in range(i + 1, count):
                work.goes_with[i] &= ~(int(found.items[j].target == found.items[i].target) << j)
    for need in range(MAX_HAND):
        work.needing_at_most[need + 1] |= work.needing_at_most[need]
    return usable


@inline
def _grow(found: Record, work: Record, part: Part, untried: int) -> Part:
    """The layout with the first of the untried candidates added."""
    i = np.uint64(lowest(untried))
    _, heavy, wilds, unplaced = part
    wilds -= found.items[i].need
    further = without_lowest(untried) & work.goes_with[i] & work.needing_at_most[np.uint64(wilds)]
    return further, heavy - work.weight[i], wilds, unplaced - found.items[i].room


@inline
def _push(work: Record, depth: int, part: Part) -> int:
    """Keeps the layout only if it can grow, and without a branch. Returns the new depth."""
    kept = work.parts[np.uint64(depth)]
    kept.untried, kept.weight, kept.wilds, kept.unplaced = part
    return depth + (part[0] != 0)


@inline
def _pop(work: Record, depth: int) -> Part:
    kept = work.parts[np.uint64(depth)]
    return kept.untried, kept.weight, kept.wilds, kept.unplaced


@inline
def _total(part: Part, fewer_wilds: int, meld_rules: Record) -> int:
    _, loose_weight, _, unplaced = part
    return loose_weight + stranded(unplaced, fewer_wilds, meld_rules)


@kernel
def _least(found: Record, work: Record, root: Part) -> int:
    meld_rules = found.meld_rules
    least, depth = _total(root, 0, meld_rules), _push(work, 0, root)
    while depth:
        depth -= 1
        part = _pop(work, depth)
        untried = part[0]
        while untried:
            grown = _grow(found, work, part, untried)
            least, depth = min(least, _total(grown, 0, meld_rules)), _push(work, depth, grown)
            untried = without_lowest(untried)
    return least


@inline
def _mark(answer: Record, part: Part, loose: int, meld_rules: Record) -> None:
    """A wild card can be discarded only if the layout does not need them all."""
    _, _, spare_wilds, _ = part
    plain, wild = loose & ~meld_rules.wild_cards, loose & meld_rules.wild_cards
    answer.loose_at[np.uint64(_total(part, 0, meld_rules))] |= plain
    answer.loose_at[np.uint64(_total(part, 1, meld_rules))] |= wild * (spare_wilds > 0)


@kernel
def _least_and_marks(found: Record, work: Record, root: Part, held: int, answer: Record) -> int:
    meld_rules = scratch(MELD_RULES)  # a copy, which no mark can change
    copy_record(meld_rules, found.meld_rules)
    least, depth = _total(root, 0, meld_rules), _push(work, 0, root)
    for level in range(least + 1):
        answer.loose_at[level] = 0
    _mark(answer, root, held, meld_rules)
    work.parts[0].loose = held
    while depth:
        depth -= 1
        part, loose = _pop(work, depth), work.parts[np.uint64(depth)].loose
        untried = part[0]
        while untried:
            grown = _grow(found, work, part, untried)
            left = loose ^ found.items[np.uint64(lowest(untried))].cards
            _mark(answer, grown, left, meld_rules)
            work.parts[np.uint64(depth)].loose = left
            least, depth = min(least, _total(grown, 0, meld_rules)), _push(work, depth, grown)
            untried = without_lowest(untried)
    return least


@standalone
def sweep(found: Record, hand: Cards, wanted: int, answer: Record) -> bool:
    """Fill in the answer's costs. Returns False, with no answer, if the hand is not for it."""
    work, meld_rules, wilds = scratch(_WORK), found.meld_rules, found.wilds
    _, second_copies = hand
    if found.count > MOST_CANDIDATES or not found.wilds_are_plain:
        return False
    if _index(found, work) & second_copies:
        return False
    every_candidate = stretch(0, int(np.int64(found.count)))
    all_loose = weight_of_copies(hand, SUITED, meld_rules)
    root = every_candidate, all_loose, wilds, wilds - found.table_room
    if wanted:
        least = _least_and_marks(found, work, root, distinct(hand), answer)
        conclude(answer, least, _total(root, 0, meld_rules) + 1, wanted, meld_rules)
    else:
        answer.deadwood = _least(found, work, root) * meld_rules.unit
    return True
