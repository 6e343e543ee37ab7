"""The state and moves that all games share, and the way from public objects to their kernels."""

from typing import Any

from numpy.typing import NDArray

from paynme_env._engine import features, hidden, masks, rewards, state, view
from paynme_env._engine.compiled import Compiled
from paynme_env._engine.features import OwnFeatures
from paynme_env._engine.hidden import UNSEEN
from paynme_env._engine.observation import is_within
from paynme_env._engine.rewards import reward_kind
from paynme_env._engine.spec import ALL_GOOD, WAIT, Engine, first_illegal
from paynme_env._engine.state import (
    DISCARD,
    DRAW,
    DRAW_DISCARD,
    DRAW_STOCK,
    MAX_CARDS,
    MAX_SEATS,
    NO_CARD,
    NOBODY,
    OVER,
    PLAY,
    seat_after,
)
from paynme_env._engine.view import Field
from paynme_env._history.chronicle import Chronicle
from paynme_env.batch import BatchEnv
from paynme_env.game import Game
from paynme_env.rules import Rules, checked_rules

__all__ = [
    "ALL_GOOD",
    "DISCARD",
    "DRAW",
    "DRAW_DISCARD",
    "DRAW_STOCK",
    "MAX_CARDS",
    "MAX_SEATS",
    "NOBODY",
    "NO_CARD",
    "OVER",
    "PLAY",
    "UNSEEN",
    "WAIT",
    "Chronicle",
    "Engine",
    "Field",
    "OwnFeatures",
    "batch_at",
    "batch_of",
    "compiled",
    "features",
    "first_illegal",
    "hidden",
    "is_within",
    "masks",
    "reward_kind",
    "rewards",
    "seat_after",
    "state",
    "states_of",
    "view",
]


def compiled(rules: Rules) -> Compiled:
    """The engine, the options record and the observation's layout."""
    return checked_rules(rules)._compiled


def states_of(env: BatchEnv) -> NDArray[Any]:
    """The games' own records, not copies."""
    return env._started()


def batch_at(game: Game) -> BatchEnv:
    """An environment that goes on from a copy of one game."""
    return batch_of(game.rules, game._states.copy())


def batch_of(rules: Rules, states: NDArray[Any]) -> BatchEnv:
    """An environment that goes on from these records."""
    env = BatchEnv(rules, len(states))
    env._states = states
    return env
