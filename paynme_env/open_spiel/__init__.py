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


def load(rules: Rules, reward: str = "margin") -> Any:
    """A `pyspiel.Game` of whole matches, with our action ids and observations.

    **Chance.** An outcome is a card's id, or 53 + a seat for the first dealer. Chance picks that
    dealer, deals each hand a card at a time from the seat after the dealer on, and turns up a
    card. It also picks the card after each `draw stock`, except from Rummy's turned-over stock,
    which is public. So a clone has no stock order, seed or later deal to give away.

    **What a seat sees.** `observation_tensor` is our observation, unscaled, and all 0 during a
    deal. `observation_string` is `rules.describe` of it. `information_state_string` is the seat's
    events, one a line, with perfect recall. `information_state_tensor` raises `SpielError`, and
    `rl_environment` uses the observation. `make_observation` gives None for any view but a seat's.

    **Resampling.** `resample_from_infostate` plays a new match in which the player sees the same
    events, and reads nothing else of the state. The other seats get random cards that make all
    their moves legal. How well they played is not weighed. Its time grows with the match so far.

    **The rest.** An illegal action raises `IllegalActionError`, and changes nothing.
    `min_utility`, `max_utility` and `max_game_length` hold, but are not tight. `evaluate_bots`,
    `generate_playthrough` and `random_sim_test` work.

    After the first call, OpenSpiel knows each game by name, as in
    `pyspiel.load_game("paynme_pay_me(players=3,rounds=[1;2])")`, with 0 for None.
    `deserialize_game_and_state` needs that too. It reads a pickle, so give it only your own.

    Args:
        reward: "margin" and "win" are zero-sum, and "points" is not. The `reward_model` is
            `TERMINAL` with "win" or with one round, and otherwise `REWARDS`.
    """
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
