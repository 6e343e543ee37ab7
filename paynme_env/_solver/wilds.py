"""What the wild cards that a layout strands cost, under house rules that make them differ.

`answer.stranded` is the plain case. Here the cheapest are the ones left loose, and without a limit
three that no meld needs are a meld themselves.
"""

from paynme_env._bits.cardset import Cards, distinct, minus
from paynme_env._compile.iteration import each
from paynme_env._compile.jit import Record, kernel
from paynme_env._compile.simd import lowest
from paynme_env._solver.meld_rules import SHORTEST, weight_of_wild


@kernel
def meld_alone(wilds: int, need: int, room: int, meld_rules: Record) -> bool:
    """Whether the wild cards that are not needed have to make a meld of their own, and can."""
    return meld_rules.leeway != 0 and wilds > room and wilds - need >= SHORTEST


@kernel
def first_by_weight(cards: Cards, sign: int, meld_rules: Record) -> int:
    """The cheapest wild card, or with a `sign` of -1 the dearest. Of equals, the lowest id."""
    wilds = distinct(cards) & meld_rules.wild_cards
    best = lowest(wilds)
    for card in each(wilds if meld_rules.wilds_differ else 0):
        if sign * weight_of_wild(card, meld_rules) < sign * weight_of_wild(best, meld_rules):
            best = card
    return best


@kernel
def stranded_weight(rest: Cards, wilds: int, need: int, room: int, meld_rules: Record) -> int:
    """`rest` is the hand less the natural cards of the melds."""
    total = 0
    for _ in range(0 if meld_alone(wilds, need, room, meld_rules) else wilds - room):
        card = first_by_weight(rest, 1, meld_rules)
        total, rest = total + weight_of_wild(card, meld_rules), minus(rest, 1 << card)
    return total
