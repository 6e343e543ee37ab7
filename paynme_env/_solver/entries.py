"""The solver's loops over hands, for Python to call."""

from paynme_env._bits.cardset import SUITED, count, distinct, read_counts, read_mask
from paynme_env._compile.jit import Array, entry, kernel
from paynme_env._compile.simd import lowest, scratch
from paynme_env._solver import costs, layout
from paynme_env._solver.answer import ANSWER, EXACT
from paynme_env._solver.meld_rules import MAX_HAND
from paynme_env.cards import JOKER, NUM_CARDS

MAX_COPIES, MAX_JOKERS = 3, 12
ALL_GOOD = -1


@kernel
def _is_a_hand(counts: Array, rules: int) -> bool:
    jokers = MAX_JOKERS if rules >> JOKER & 1 else 0
    if read_mask(counts, ~MAX_COPIES) & SUITED or not 0 <= counts[JOKER] <= jokers:
        return False
    return count(read_counts(counts), -1) <= MAX_HAND


@entry
def deadwoods(counts: Array, rules: int, out: Array) -> int:
    """Returns the first row that is no hand, or ALL_GOOD."""
    for row in range(len(counts)):
        if not _is_a_hand(counts[row], rules):
            return row
        out[row] = costs.deadwood(read_counts(counts[row]), rules)
    return ALL_GOOD


@entry
def deadwoods_after_discard(counts: Array, rules: int, out: Array) -> int:
    """Returns the first row that is no hand, or ALL_GOOD."""
    answer = scratch(ANSWER)
    for row in range(len(counts)):
        if not _is_a_hand(counts[row], rules):
            return row
        hand = read_counts(counts[row])
        held = distinct(hand)
        costs.after_discards(hand, rules, held, EXACT, EXACT, answer)
        for card in range(NUM_CARDS):
            out[row, card] = -1
        while held:
            out[row, lowest(held)] = answer.after[lowest(held)]
            held &= held - 1
    return ALL_GOOD


@entry
def arrange(ones: int, twos: int, rules: int, tables: Array, layouts: Array) -> None:
    layout.arrange((ones, twos), rules, tables[0], EXACT, layouts[0])
