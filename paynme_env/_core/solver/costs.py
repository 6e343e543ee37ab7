"""The questions that other kernels put to the solver."""

from paynme_env._core.bits import SUITED, Cards, count, distinct, near
from paynme_env._core.compiler.jit import Record, inline, kernel, standalone
from paynme_env._core.intrinsics import each, popcount, scratch
from paynme_env._core.solver import candidates
from paynme_env._core.solver.candidates import CANDIDATES
from paynme_env._core.solver.meld_rules import card_cost, in_runs, in_sets, meldable, value
from paynme_env._core.solver.search import ANSWER, EXACT, search
from paynme_env._core.solver.sweep import sweep


@standalone
def after_discards(
    hand: Cards, meld_rules: Record, wanted: int, cap: int, slack: int, answer: Record
) -> None:
    """Fill in `answer.deadwood`, and `answer.after` for each held card in the mask `wanted`.

    A cost is exact if it is at most `cap` and, for a discard, at most `slack` above the best wanted
    discard's. Any other is only known to lie beyond those. EXACT lifts either limit.
    """
    found = scratch(CANDIDATES)
    candidates.begin(found, hand, meld_rules)
    candidates.list_melds(found, candidates.worth_being_natural(found))
    if not sweep(found, hand, wanted, answer):
        search(found, hand, wanted, cap, slack, answer)


@kernel
def list_candidates(hand: Cards, meld_rules: Record, table: Record, found: Record) -> None:
    candidates.begin(found, hand, meld_rules)
    candidates.list_melds(found, distinct(hand) & meld_rules.natural_cards)
    candidates.list_lay_offs(found, hand, table)


@standalone
def with_lay_offs(
    hand: Cards,
    meld_rules: Record,
    table: Record,
    wanted: int,
    cap: int,
    found: Record,
    answer: Record,
) -> None:
    """Like `after_discards`, with lay-offs on a table. `found` is working space."""
    list_candidates(hand, meld_rules, table, found)
    if not sweep(found, hand, wanted, answer):
        search(found, hand, wanted, cap, EXACT, answer)


@kernel
def deadwood(hand: Cards, meld_rules: Record) -> int:
    ones, twos = hand
    copies_or_wilds = twos | ones & (meld_rules.wild_cards | ~SUITED)
    if not (copies_or_wilds or meld_rules.ace_high):
        runs, sets = in_runs(ones), in_sets(ones)
        if runs & sets == 0:  # no two melds compete for a card
            return value(ones & ~(runs | sets), meld_rules)
    answer = scratch(ANSWER)
    after_discards(hand, meld_rules, 0, EXACT, EXACT, answer)
    return answer.deadwood


@kernel
def least_after(answer: Record, among: int) -> int:
    """The least deadwood that any of those discards leaves."""
    least = EXACT
    for card in each(among):
        least = min(least, answer.after[card])
    return least


@kernel
def discards_within(answer: Record, among: int, most: int) -> int:
    """The mask of those discards that leave at most so much deadwood."""
    found = 0
    for card in each(among):
        found |= int(answer.after[card] <= most) << card
    return found


@kernel
def loose_cards(answer: Record, among: int, meld_rules: Record) -> int:
    """The mask of those discards that some best layout leaves out of its melds."""
    loose = 0
    for card in each(among):
        loose |= int(answer.after[card] + card_cost(card, meld_rules) == answer.deadwood) << card
    return loose


@inline
def _short_of_wilds(hand: Cards, meld_rules: Record) -> bool:
    """Whether the wild cards are surely too few to meld all the other cards but one.

    Share each wild card in a meld between the cards on its two sides. Then a card outside any
    natural meld takes at least a quarter of one if it has a neighbour in its suit, else a half if
    it has its rank's mate or a card two away, else a whole one.
    """
    plain = distinct(hand) & ~meld_rules.wild_cards
    needy = plain & ~meldable(plain, hand[1], 0, meld_rules)
    half = needy & ~near(plain, 1)
    whole = half & ~meldable(plain, hand[1], 1, meld_rules)
    quarters = count(hand, needy) + count(hand, half) + 2 * count(hand, whole)
    return quarters - (4 if whole else 2) > 4 * count(hand, meld_rules.wild_cards)


@kernel
def ways_to_zero(hand: Cards, meld_rules: Record) -> tuple[bool, int]:
    """Whether the hand has no deadwood, and the mask of the discards that leave it none."""
    held = distinct(hand) & meld_rules.natural_cards
    dead = (
        held
        & ~meldable(held, hand[1], count(hand, meld_rules.wild_cards), meld_rules)
        & ~meld_rules.wild_cards
    )
    if popcount(dead) > 1 or _short_of_wilds(hand, meld_rules):
        return False, 0
    answer, wanted = scratch(ANSWER), dead if dead else distinct(hand)
    after_discards(hand, meld_rules, wanted, 0, 0, answer)
    return answer.deadwood == 0, discards_within(answer, wanted, 0)
