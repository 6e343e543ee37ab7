"""What a search of the candidates finds out.

One search answers for every discard: a layout of the whole hand that leaves a card loose is also a
layout of the hand without that card. So a search only marks, at each weight, the cards that some
layout of that weight leaves loose. A wild card is marked at the weight that the layout has without
it, since the other wild cards may take its place.
"""

import numpy as np

from paynme_env._compile.iteration import each
from paynme_env._compile.jit import Record, inline, kernel
from paynme_env._solver.meld_rules import MAX_COST, MAX_HAND, value
from paynme_env.cards import NUM_CARDS

EXACT = 1000  # more than any hand can cost
NUM_WEIGHTS = MAX_HAND * MAX_COST + 1

ANSWER = np.dtype(
    [
        ("deadwood", "i8"),
        ("after", "i8", NUM_CARDS),  # the deadwood after each wanted discard
        ("chosen", "i8", MAX_HAND),  # the candidates of a layout with the least deadwood
        ("chosen_count", "i8"),
        ("loose_at", "i8", NUM_WEIGHTS),
    ]
)


@inline
def stranded(wilds: int, room: int, meld_rules: Record) -> int:
    """The weight of the wild cards for which the melds have no room."""
    return meld_rules.wild_weight * max(0, wilds - room)


@kernel
def conclude(answer: Record, least: int, ceiling: int, wanted: int, meld_rules: Record) -> None:
    """Read the costs off the marks below `ceiling`. A discard with no such mark gets EXACT."""
    answer.deadwood = least * meld_rules.unit
    for weight in range(max(0, least - meld_rules.wild_weight), ceiling + 1):
        cards = wanted & answer.loose_at[weight] if weight < ceiling else wanted
        wanted ^= cards
        for card in each(cards):
            after = weight * meld_rules.unit - value(1 << card, meld_rules)
            answer.after[card] = after if weight < ceiling else EXACT
        if wanted == 0:
            return
