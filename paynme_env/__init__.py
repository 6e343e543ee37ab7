"""Rummy games: cards, rules, the meld solver, and the environments."""

from paynme_env import cards, melds, open_spiel, records, render
from paynme_env._core.solver.types import Layout, Meld, MeldRules
from paynme_env._history import Event
from paynme_env._registry import GAMES, rules_from_dict, rules_from_file
from paynme_env._rulebook import RoundResult, Snapshot
from paynme_env.batch import BatchEnv, Step
from paynme_env.game import Deal, Game, IllegalActionError
from paynme_env.rules import Rules

# isort: off
# Importing a game registers it. The first is the default.
from paynme_env.games.pay_me import pay_me_v0
from paynme_env.games.pay_me.rules import PayMeRound, PayMeRules
from paynme_env.games.rummy import rummy_v0
from paynme_env.games.rummy.rules import RummyRound, RummyRules
from paynme_env.games.gin import gin_v0
from paynme_env.games.gin.rules import GinRound, GinRules

__all__ = [
    "GAMES",
    "BatchEnv",
    "Deal",
    "Event",
    "Game",
    "GinRound",
    "GinRules",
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
    "gin_v0",
    "melds",
    "open_spiel",
    "pay_me_v0",
    "records",
    "render",
    "rules_from_dict",
    "rules_from_file",
    "rummy_v0",
]
