"""The chance of winning the match after each play-out of its present round."""

import functools

import numpy as np
from numpy.typing import NDArray

from paynme_agents._planning.simulator import HORIZON, simulator_of
from paynme_agents._profile import profile_of
from paynme_agents.base import Factory
from paynme_agents.winning import WinModel
from paynme_env import BatchEnv, Rules
from paynme_env._kit.engine import compiled

_ROUNDS, _FUTURES = 4096, 4096  # played to fit the model, of all kinds together; drawn from it
_FUTURES_A_DEAL = 16
_AGENTS_MATCHES, _AGENTS_ROUNDS, _AGENTS_FUTURES = 64, 1024, 1024  # fewer, as an agent is slow
_MOST_STEPS = 2048  # of those matches, since some rules let a round go on and on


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


@functools.lru_cache(maxsize=8)
def model_from_play(factory: Factory, rules: Rules) -> WinModel:
    """Fitted to an agent's own rounds, as the model that paid it in training was."""
    agent, env = factory(rules, 0), BatchEnv(rules, _AGENTS_MATCHES, "points")
    model, step, rounds = WinModel(rules, _AGENTS_FUTURES), env.reset(0), 0
    for _ in range(_MOST_STEPS):
        actions, going = np.zeros(env.num_envs, np.int64), ~step.done
        actions[going] = agent.act(step.observation[going], step.action_mask[going])
        step = env.step(actions)
        rounds += len(model.add_ended(step, env))
        if rounds >= _AGENTS_ROUNDS:
            break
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
