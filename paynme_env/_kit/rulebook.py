"""What a game says of itself in Python, and how it enters the package."""

from types import ModuleType

from paynme_env._engine.observation import Decoded
from paynme_env._registry import GAME_EXPORTS, GAMES
from paynme_env._rulebook.actions import DRAWS, Actions, Form, discards, single_cards
from paynme_env._rulebook.words import Words, card_list, counted, seat_name, top_first
from paynme_env.adapters import _pettingzoo
from paynme_env.adapters._pettingzoo import TableEnv, metadata
from paynme_env.rules import Rules

__all__ = [
    "DRAWS",
    "Actions",
    "Decoded",
    "Form",
    "TableEnv",
    "Words",
    "card_list",
    "counted",
    "discards",
    "metadata",
    "register",
    "seat_name",
    "single_cards",
    "top_first",
    "words_of",
]


def register(kind: type[Rules], environment: ModuleType, exports: list[str]) -> None:
    """`environment` is the game's PettingZoo module, and `exports` its folder's `__all__`."""
    GAMES[kind.game] = kind
    GAME_EXPORTS.extend(exports)
    _pettingzoo.register(environment)


def words_of(rules: Rules) -> Words:
    """The game's words, and through them its `actions`."""
    return rules._words
