"""Pay Me and Rummy: cards, rules, the meld solver, and the environments."""

import importlib as _importlib
import typing as _typing

import pettingzoo as _pettingzoo

from paynme_env import cards, melds
from paynme_env._registry import GAMES, rules_from_dict
from paynme_env.batch import BatchEnv, Step
from paynme_env.game import Deal, Game, IllegalActionError, Snapshot
from paynme_env.games.pay_me._rules import PayMeRound, PayMeRules
from paynme_env.games.rummy._rules import RummyRound, RummyRules
from paynme_env.melds import Layout, Meld, MeldRules
from paynme_env.rules import RoundResult, Rules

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
    "pay_me_v0",
    "records",
    "render",
    "rules_from_dict",
    "rummy_v0",
]

GAMES.update({kind.game: kind for kind in (PayMeRules, RummyRules)})
_pettingzoo.register("aec", "paynme/pay_me-v0", "paynme_env.pay_me_v0:env")
_pettingzoo.register("aec", "paynme/rummy-v0", "paynme_env.rummy_v0:env")

if _typing.TYPE_CHECKING:
    from paynme_env import pay_me_v0, records, render, rummy_v0
else:

    def __getattr__(name: str) -> object:
        """The adapters load on first use, so that no kernel's cache depends on their text."""
        if name in __all__:
            return _importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
