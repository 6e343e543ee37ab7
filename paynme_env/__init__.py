"""Pay Me and Rummy: cards, rules, the meld solver, and the environments."""

from paynme_env import cards, melds
from paynme_env.batch import BatchEnv, Step
from paynme_env.game import Deal, Game, IllegalActionError, Snapshot
from paynme_env.games import GAMES, rules_from_dict
from paynme_env.melds import Layout, Meld, MeldRules
from paynme_env.pay_me_rules import PayMeRound, PayMeRules
from paynme_env.rules import RoundResult, Rules
from paynme_env.rummy_rules import RummyRound, RummyRules

__all__ = [
    "GAMES",
    "BatchEnv",
    "Deal",
    "Game",
    "IllegalActionError",
    "Layout",
    "Meld",
    "MeldRules",
    "PayMeRound",
    "PayMeRules",
    "RoundResult",
    "Rules",
    "RummyRound",
    "RummyRules",
    "Snapshot",
    "Step",
    "cards",
    "melds",
    "rules_from_dict",
]
