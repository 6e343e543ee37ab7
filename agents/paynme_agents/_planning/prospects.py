"""The chance of winning the match after each play-out of its present round."""

import functools

import numpy as np
from numpy.typing import NDArray

from paynme_agents._planning.simulator import HORIZON, simulator_of
from paynme_agents._profile import profile_of
from paynme_agents.winning import WinModel
from paynme_env import Rules
from paynme_env._kit.engine import compiled

_ROUNDS, _FUTURES = 4096, 4096  # played to fit the model, of all kinds together; drawn from it
_FUTURES_A_DEAL = 16


@functools.lru_cache(maxsize=8)
def _model(rules: Rules) -> WinModel:
    """Fitted to rounds of the play-outs' quick players, so every seat is taken to be as good."""
    own, model = compiled(rules), WinModel(rules, _FUTURES)
    options, settings = own.options.copy(), profile_of(rules).experts[0].settings()
    options["max_turns"] = min(rules.max_turns, HORIZON)
    count = _ROUNDS // len(rules.distinct_rounds)
    for number in rules.distinct_rounds:
        place, points = rules.rounds_before(number), np.empty((count, rules.players), np.int16)
        simulator_of(rules).sample_rounds(own.new_states(1), options, settings, place, points)
        model.add(np.full(count, place), np.full(count, rules.players - 1), points)
    model.fit(np.random.default_rng(0))
    return model


def win_chances(
    rules: Rules, observation: NDArray[np.int16], points: NDArray[np.int16], earlier: int = 0
) -> NDArray[np.float64]:
    """The observer's: (deals, actions, players) points -> (deals, actions).

    The actions of one deal share their futures, as they share its cards. Deals that follow
    `earlier` ones take the futures after theirs.
    """
    seen, (deals, actions, _) = rules.decode(observation), points.shape
    totals = rules.sign * seen.total.astype(np.int64) + points
    played, dealer = int(seen.rounds_played) + 1, (int(seen.dealer) + 1) % rules.players
    first = np.repeat(np.arange(earlier, earlier + deals) * _FUTURES_A_DEAL, actions)
    chances = _model(rules).chances(totals, played, dealer, first, _FUTURES_A_DEAL)
    return chances[:, 0].reshape(deals, actions)
