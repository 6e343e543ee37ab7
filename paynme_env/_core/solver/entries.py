"""The solver's loops over hands, for Python to call."""

from paynme_env._core.bits import EVERY_CARD, SUITED, count, distinct, read_counts, read_mask
from paynme_env._core.compiler.jit import Array, Record, entry, kernel
from paynme_env._core.intrinsics import copy_record, each, scratch
from paynme_env._core.solver import costs, layout
from paynme_env._core.solver.meld_rules import MAX_HAND, MELD_RULES, is_wild
from paynme_env._core.solver.search import ANSWER, EXACT
from paynme_env.cards import JOKER, NUM_CARDS

MAX_COPIES, MAX_JOKERS = 3, 12
ALL_GOOD = -1


@kernel
def _is_a_hand(counts: Array, meld_rules: Record) -> bool:
    jokers = MAX_JOKERS if is_wild(JOKER, meld_rules) else 0
    if read_mask(counts, ~MAX_COPIES) & SUITED or not 0 <= counts[JOKER] <= jokers:
        return False
    return count(read_counts(counts), EVERY_CARD) <= MAX_HAND


@entry
def deadwoods(counts: Array, stored_rules: Array, out: Array) -> int:
    """Returns the first row that is no hand, or ALL_GOOD."""
    meld_rules = scratch(MELD_RULES)  # a copy, which no write to `out` can change
    copy_record(meld_rules, stored_rules[0])
    for row in range(len(counts)):
        if not _is_a_hand(counts[row], meld_rules):
            return row
        out[row] = costs.deadwood(read_counts(counts[row]), meld_rules)
    return ALL_GOOD


@entry
def deadwoods_after_discard(counts: Array, stored_rules: Array, out: Array) -> int:
    """Returns the first row that is no hand, or ALL_GOOD."""
    meld_rules, answer = stored_rules[0], scratch(ANSWER)
    for row in range(len(counts)):
        if not _is_a_hand(counts[row], meld_rules):
            return row
        hand = read_counts(counts[row])
        held = distinct(hand)
        costs.after_discards(hand, meld_rules, held, EXACT, EXACT, answer)
        for card in range(NUM_CARDS):
            out[row, card] = -1
        for card in each(held):
            out[row, card] = answer.after[card]
    return ALL_GOOD


@entry
def arrange(ones: int, twos: int, stored_rules: Array, tables: Array, layouts: Array) -> None:
    layout.arrange((ones, twos), stored_rules[0], tables[0], EXACT, layouts[0])
