"""Rummy's actions, and their ids."""

import itertools

import numpy as np

from paynme_env._kit.bits import mask_of
from paynme_env._kit.rulebook import DRAWS, Actions, Form, discards, single_cards
from paynme_env._kit.solver import LONGEST_RUN, SHORTEST

_SETS = [
    suits
    for rank in range(13)
    for size in (3, 4)
    for suits in itertools.combinations(range(rank, 52, 13), size)
]
_RUNS = [
    tuple(range(low, low + size))
    for low in range(52)
    for size in range(SHORTEST, LONGEST_RUN + 1 - low % 13)
]
MELD_CARDS = sorted(_SETS + _RUNS)
MELD_MASKS = np.array([mask_of(meld) for meld in MELD_CARDS])

ACTIONS = Actions(
    *DRAWS,
    discards(52),
    Form("lay off {} run", "laid off {} on a run", single_cards(52)),
    Form("lay off {} set", "laid off {} on a set", single_cards(52)),
    Form("rummy", "played rummy with {}"),
    Form("meld {}", "melded {}", MELD_CARDS),
)
NUM_ACTIONS = len(ACTIONS.names)
LAY_OFF_RUN = ACTIONS.by_name["lay off AS run"]  # add a card's id for its action
LAY_OFF_SET = ACTIONS.by_name["lay off AS set"]
RUMMY = ACTIONS.by_name["rummy"]
MELD = ACTIONS.by_name["meld AS 2S 3S"]  # add an index into MELD_CARDS

# Indexes into MELD_CARDS. A card's longer runs follow its shortest.
SETS_OF_RANK = np.array([MELD_CARDS.index(meld) for meld in _SETS]).reshape(13, 5)
SHORTEST_RUN_FROM = np.array(
    [MELD_CARDS.index((low, low + 1, low + 2)) if low % 13 < 11 else 0 for low in range(52)]
)
