"""The questions that other kernels put to the solver."""

from paynme_env._bits.cardset import SUITED, Cards, count, distinct, near
from paynme_env._compile.jit import Record, inline, kernel
from paynme_env._compile.simd import lowest, scratch
from paynme_env._solver import candidates
from paynme_env._solver.answer import ANSWER, EXACT
from paynme_env._solver.candidates import CANDIDATES
from paynme_env._solver.meld_rules import (
    ACE_HIGH,
    WILD_CARDS,
    in_runs,
    in_sets,
    meldable,
    natural_cards,
    value,
)
from paynme_env._solver.search import search
from paynme_env._solver.sweep import sweep


@kernel
def after_discards(
    hand: Cards, rules: int, wanted: int, cap: int, slack: int, answer: Record
) -> None:
    """Fill in `answer.deadwood`, and `answer.after` for each held card in the mask `wanted`.

    A cost is exact if it is at most `cap` and, for a discard, at most `slack` above the best wanted
    discard's. Any other is only known to lie beyond those. EXACT lifts either limit.
    """
    found = scratch(CANDIDATES)
    candidates.begin(found, hand, rules)
    held = distinct(hand) & natural_cards(rules)
    # A lone wild card does as well used wild, in any meld in which it would be natural.
    candidates.list_melds(found, held & ~rules if found.wilds == 1 else held)
    if not sweep(found, hand, wanted, answer):
        search(found, hand, wanted, cap, slack, answer)


@kernel
def list_candidates(hand: Cards, rules: int, table: Record, found: Record) -> None:
    candidates.begin(found, hand, rules)
    candidates.list_melds(found, distinct(hand) & natural_cards(rules))
    candidates.list_lay_offs(found, hand, table)


@kernel
def with_lay_offs(
    hand: Cards, rules: int, table: Record, wanted: int, cap: int, found: Record, answer: Record
) -> None:
    """Like `after_discards`, with lay-offs on a table. `found` is working space."""
    list_candidates(hand, rules, table, found)
    if not sweep(found, hand, wanted, answer):
        search(found, hand, wanted, cap, EXACT, answer)


@kernel
def deadwood(hand: Cards, rules: int) -> int:
    ones, twos = hand
    if twos | ones & (rules | ~SUITED) | rules & ACE_HIGH == 0:
        runs, sets = in_runs(ones), in_sets(ones)
        if runs & sets == 0:  # no two melds compete for a card
            return value(ones & ~(runs | sets), rules)
    answer = scratch(ANSWER)
    after_discards(hand, rules, 0, EXACT, EXACT, answer)
    return answer.deadwood


@kernel
def least_after(answer: Record, among: int) -> int:
    """The least deadwood that any of those discards leaves."""
    least = EXACT
    while among:
        least = min(least, answer.after[lowest(among)])
        among &= among - 1
    return least


@kernel
def discards_within(answer: Record, among: int, most: int) -> int:
    """The mask of those discards that leave at most so much deadwood."""
    found = 0
    while among:
        card = lowest(among)
        among &= among - 1
        found |= int(answer.after[card] <= most) << card
    return found


@inline
def _short_of_wilds(hand: Cards, rules: int) -> bool:
    """Whether the wild cards are surely too few to meld all the other cards but one.

    Share each wild card in a meld between the cards on its two sides. Then a card outside any
    natural meld takes at least a quarter of one if it has a neighbour in its suit, else a half if
    it has its rank's mate or a card two away, else a whole one.
    """
    plain = distinct(hand) & ~rules
    needy = plain & ~meldable(plain, 0, rules)
    half = needy & ~near(plain, 1)
    whole = half & ~meldable(plain, 1, rules)
    quarters = count(hand, needy) + count(hand, half) + 2 * count(hand, whole)
    return quarters - (4 if whole else 2) > 4 * count(hand, rules & WILD_CARDS)


@kernel
def ways_to_zero(hand: Cards, rules: int) -> tuple[bool, int]:
    """Whether the hand has no deadwood, and the mask of the discards that leave it none."""
    held = distinct(hand) & natural_cards(rules)
    dead = held & ~meldable(held, count(hand, rules & WILD_CARDS), rules) & ~rules
    if dead & (dead - 1) or _short_of_wilds(hand, rules):
        return False, 0
    answer, wanted = scratch(ANSWER), dead if dead else distinct(hand)
    after_discards(hand, rules, wanted, 0, 0, answer)
    return answer.deadwood == 0, discards_within(answer, wanted, 0)
