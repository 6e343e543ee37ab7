"""The meld solver inside a kernel, and its arguments and results outside one."""

from paynme_env._solver import costs
from paynme_env._solver.answer import ANSWER, EXACT, NUM_WEIGHTS
from paynme_env._solver.candidates import CANDIDATES, OWN
from paynme_env._solver.layout import LAYOUT, arrange
from paynme_env._solver.meld_rules import (
    LONGEST_RUN,
    LONGEST_SET,
    MAX_HAND,
    MAX_TABLE,
    MELD_RULES,
    MELDS,
    NO_SUIT,
    PIPS,
    SHORTEST,
    card_at,
    card_cost,
    in_runs,
    in_sets,
    is_wild,
    meldable,
    naturals_in,
    pips,
    run_makers,
    set_makers,
    value,
)
from paynme_env._solver.search import search
from paynme_env._solver.types import BY_FIVES, load_layout, load_melds, store_rules

__all__ = [
    "ANSWER",
    "BY_FIVES",
    "CANDIDATES",
    "EXACT",
    "LAYOUT",
    "LONGEST_RUN",
    "LONGEST_SET",
    "MAX_HAND",
    "MAX_TABLE",
    "MELDS",
    "MELD_RULES",
    "NO_SUIT",
    "NUM_WEIGHTS",
    "OWN",
    "PIPS",
    "SHORTEST",
    "arrange",
    "card_at",
    "card_cost",
    "costs",
    "in_runs",
    "in_sets",
    "is_wild",
    "load_layout",
    "load_melds",
    "meldable",
    "naturals_in",
    "pips",
    "run_makers",
    "search",
    "set_makers",
    "store_rules",
    "value",
]
