"""What a search of the candidates finds out.

One search answers for every discard: a layout of the whole hand that leaves a card loose is also a
layout of the hand without that card. So a search only marks, at each weight, the cards that some
layout of that weight leaves loose. A wild card is marked at the weight that the layout has without
it, since the other wild cards may take its place.
"""

import numpy as np

from paynme_env._compile.jit import Record, inline, kernel
from paynme_env._compile.simd import lowest
from paynme_env._solver.meld_rules import DEAREST_NATURAL, MAX_HAND, WILD_WEIGHT, unit, value
from paynme_env.cards import NUM_CARDS

EXACT = 1000  # more than any hand can cost
WEIGHTS = MAX_HAND * DEAREST_NATURAL + 1

ANSWER = np.dtype(
    [
        ("deadwood", "i8"),
        ("after", "i8", NUM_CARDS),  # the deadwood after each wanted discard
        ("chosen", "i8", MAX_HAND),  # the candidates of a layout with the least deadwood
        ("chosen_count", "i8"),
        ("loose_at", "i8", WEIGHTS),
    ]
)


@inline
def stranded(wilds: int, room: int) -> int:
    """The weight of the wild cards for which the melds have no room."""
    return WILD_WEIGHT * max(0, wilds - room)


@kernel
def conclude(answer: Record, least: int, ceiling: int, wanted: int, rules: int) -> None:
    """Read the costs off the marks below `ceiling`. A discard with no such mark gets EXACT."""
    answer.deadwood = least * unit(rules)
    for weight in range(max(0, least - WILD_WEIGHT), ceiling + 1):
        cards = wanted & answer.loose_at[weight] if weight < ceiling else wanted
        wanted ^= cards
        while cards:
            after = weight * unit(rules) - value(cards & -cards, rules)
            answer.after[lowest(cards)] = after if weight < ceiling else EXACT
            cards &= cards - 1
        if wanted == 0:
            return
