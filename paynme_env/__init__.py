"""Rummy games: cards, rules, the meld solver, and the environments."""

from paynme_env import cards, melds, open_spiel, records, render
from paynme_env._history.events import Event
from paynme_env._registry import GAMES, rules_from_dict, rules_from_file
from paynme_env.batch import BatchEnv, Step
from paynme_env.game import Deal, Game, IllegalActionError, Snapshot
from paynme_env.melds import Layout, Meld, MeldRules
from paynme_env.rules import RoundResult, Rules

# isort: off
# The games, a line each. Importing one registers it.
from paynme_env.games.pay_me import *  # noqa: F403
from paynme_env.games.rummy import *  # noqa: F403
from paynme_env.games.gin import *  # noqa: F403

from paynme_env import _aliases  # noqa: F401
from paynme_env._registry import GAME_EXPORTS as _GAME_EXPORTS

__all__ = [
    "GAMES",
    "BatchEnv",
    "Deal",
    "Event",
    "Game",
    "IllegalActionError",
    "Layout",
    "Meld",
    "MeldRules",
    "RoundResult",
    "Rules",
    "Snapshot",
    "Step",
    "cards",
    "melds",
    "open_spiel",
    "records",
    "render",
    "rules_from_dict",
    "rules_from_file",
]
__all__ += _GAME_EXPORTS
