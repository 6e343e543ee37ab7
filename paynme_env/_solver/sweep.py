"""Visits every layout of a hand that has few candidates and no copies in its melds.

Most hands are such. With the candidates as the bits of one word, a layout takes a few operations
and no decision, which beats any pruning. `search` takes the other hands.
"""

import numpy as np

from paynme_env._cardset import ACES, SUITED, Cards, distinct, ranks_with
from paynme_env._jit import Record, inline, kernel
from paynme_env._simd import gather, lowest, scratch
from paynme_env._solver.answer import conclude, stranded
from paynme_env._solver.candidates import OWN
from paynme_env._solver.rules import MAX_HAND, weight, weight_of_copies

MOST_CANDIDATES = 48

_PART = np.dtype([(name, "i8") for name in ("open", "loose", "weight", "need", "room")])
_WORK = np.dtype(
    [
        ("weight", "i8", MOST_CANDIDATES),
        ("ranks", "i2", MOST_CANDIDATES),
        ("suits", "i2", MOST_CANDIDATES),
        ("goes_with", "i8", MOST_CANDIDATES),  # the candidates that share no card with it
        ("needing_at_most", "i8", MAX_HAND + 1),  # the candidates, by wild cards
        ("parts", _PART, 4 * MOST_CANDIDATES),  # a stack of layouts that may take further melds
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
        suits = item.cards >> lowest(ranks) & ACES
        work.ranks[i], work.suits[i] = ranks, (suits | suits >> 12 | suits >> 24 | suits >> 36) & 15
        work.weight[i] = weight(item.cards, found.rules)
        work.needing_at_most[np.uint8(item.need)] |= 1 << i
        usable |= item.cards
    for i in range(count):
        work.goes_with[i] = ~(_sharing(work, i, 0) | _sharing(work, i, 16) | _sharing(work, i, 32))
        if found.items[i].target != OWN:  # a table meld takes one lay-off, of any length
            for j in range(i + 1, count):
                work.goes_with[i] &= ~(int(found.items[j].target == found.items[i].target) << j)
    for need in range(MAX_HAND):
        work.needing_at_most[need + 1] |= work.needing_at_most[need]
    return usable


@kernel
def sweep(found: Record, hand: Cards, wanted: int, answer: Record) -> bool:
    """Fill in the answer's costs. Returns False, with no answer, if the hand is not for it."""
    count, wilds, rules = np.int64(found.count), found.wilds, found.rules
    if count > MOST_CANDIDATES:
        return False
    work = scratch(_WORK)
    if _index(found, work) & hand[1]:
        return False

    untried, loose, heavy = (1 << count) - 1, distinct(hand), weight_of_copies(hand, SUITED, rules)
    least = heavy + stranded(wilds, found.table_room)
    ceiling, need, room, depth = least + 1, 0, found.table_room, 0
    if wanted:
        for level in range(ceiling):
            answer.loose_at[level] = 0
        answer.loose_at[least] = loose & ~rules
        answer.loose_at[heavy + stranded(wilds - 1, room)] |= loose & rules
    while True:
        while untried:
            i = np.uint64(lowest(untried))
            untried &= untried - 1
            item, part = found.items[i], work.parts[np.uint64(depth)]
            left, lighter = loose ^ item.cards, heavy - work.weight[i]
            needed, roomier = need + item.need, room + item.room
            further = untried & work.goes_with[i] & work.needing_at_most[np.uint64(wilds - needed)]
            part.open, part.loose, part.weight = further, left, lighter
            part.need, part.room = needed, roomier
            depth += further != 0
            total = lighter + stranded(wilds, roomier)
            least = min(least, total)
            if wanted:
                answer.loose_at[np.uint64(total)] |= left & ~rules
                less_a_wild = np.uint64(lighter + stranded(wilds - 1, roomier))
                answer.loose_at[less_a_wild] |= left & rules & -np.int64(needed < wilds)
        if depth == 0:
            conclude(answer, least, ceiling, wanted, rules)
            return True
        depth -= 1
        part = work.parts[np.uint64(depth)]
        untried, loose, heavy, need, room = part.open, part.loose, part.weight, part.need, part.room
