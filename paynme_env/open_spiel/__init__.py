"""Every game here as an OpenSpiel game. See docs/open-spiel.md.

OpenSpiel itself is imported only by `load`.
"""

import random
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paynme_env._history import Event
from paynme_env._util.checks import seed_or_random, shown
from paynme_env._util.imports import require
from paynme_env.open_spiel._resampling import history_from
from paynme_env.rules import Rules, checked_rules

__all__ = ["load", "state_from"]


def load(rules: Rules, reward: str = "margin") -> Any:
    """A `pyspiel.Game` of whole matches, with a chance node for each hidden card."""
    rules = checked_rules(rules)
    require("pyspiel", "open-spiel")
    from paynme_env.open_spiel._game import SpielGame

    return SpielGame(rules, reward)


def state_from(
    game: Any, events: Iterable[Event], observation: ArrayLike, seed: int | None = None
) -> Any:
    """A state of a game from `load`, in which player 0 has a seat's events and observation.

    `events` are all that the seat has seen in the match. The cards that it has not seen are dealt
    at random.
    """
    if not isinstance(getattr(game, "rules", None), Rules) or not hasattr(game, "_state_after"):
        raise ValueError(f"game must come from open_spiel.load, not {shown(game)}")
    rules, seen = game.rules, list(events) if isinstance(events, Iterable) else [events]
    for event in seen:
        if not isinstance(event, Event):
            raise ValueError(f"events must be those of `game.events(seat)`, not {shown(event)}")
        if event._rules != rules:
            raise ValueError(f"the events are of {event._rules}, and the game is of {rules}")
    row = rules._compiled.layout.checked_one(observation)
    rng = random.Random(seed_or_random(seed))
    state = game._state_after(history_from(game._start, seen, row, 0, rng))
    if not np.array_equal(state.observation_tensor(0), row):
        raise ValueError("the events do not lead to this observation")
    return state
