"""Fit the weights by which `search` guesses hands, and write a game's `inference.json`.

    python tools/fit_inference.py GAME

Scripted players of several kinds play matches. In each position the true hand of the opponent is
set among hands dealt at random from the same unseen cards, and a softmax learns to pick it out.
"""

import argparse
import functools

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from paynme_agents import make_agent
from paynme_agents._core.inference import NAMES, TRAITS, turns_had
from paynme_agents._core.profile import profile_of, write_fitted
from paynme_agents.expert import ExpertAgent
from paynme_env import GAMES, BatchEnv
from paynme_env._core import hidden
from paynme_env._core.bits import get, put
from paynme_env._core.compiler.jit import entry, named
from paynme_env._core.hidden import UNSEEN
from paynme_env._core.intrinsics import scratch
from paynme_env.rules import compiled

MATCHES, HANDS, POSITIONS, SEED = 120, 16, 12_000, 500_000  # positions for each kind of opponent


def describer(engine, set_traits):
    read, list_unseen = engine.read, engine.list_unseen

    @entry
    @named(engine.name)
    def describe(games, options, row, truth, traits):
        """The traits of seat 1's true hand, then of random ones. Returns whether it has moved."""
        game, unseen = games[0], scratch(UNSEEN)
        read(game, options[0], row)
        list_unseen(game, options[0], unseen)
        if unseen.melded_seats or turns_had(game, 1) == 0:
            return False
        put(game.seats[1].hand, get(truth[0].seats[1].hand))
        for i in range(len(traits)):
            set_traits(game, 1, traits[i])
            hidden.deal_unseen(game, unseen)
        return True

    return describe


def positions(rules, describe, opponent):
    """(POSITIONS, HANDS) traits, from seat 0's turns."""
    env, scrap = BatchEnv(rules, MATCHES), compiled(rules).new_states(1)
    agents = make_agent("greedy", rules), make_agent(opponent, rules)
    traits, count, step = np.zeros((POSITIONS, HANDS), TRAITS), 0, env.reset(SEED)
    while True:
        actions = np.zeros(MATCHES, np.int64)
        for seat, agent in enumerate(agents):
            rows = step.player == seat
            actions[rows] = agent.act(step.observation[rows], step.action_mask[rows])
        for i in np.flatnonzero((step.player == 0) & ~step.done & (actions <= 1)):
            truth = env._states[i : i + 1]
            count += describe(
                scrap, compiled(rules).options, step.observation[i], truth, traits[count]
            )
            if count == POSITIONS:
                return traits
        step = env.step(actions)


def fit(traits):
    """(traits, 2): a base, and a slope by the time."""
    values = traits["values"] - traits["values"][:, :1]
    design = np.stack([values, values * traits["time"][..., None]], -1).reshape(traits.size, -1)
    scale = design.std(axis=0) + 1e-9
    design /= scale

    def loss(weights):
        logs = log_softmax((design @ weights).reshape(-1, HANDS), axis=1)
        return weights @ weights - logs[:, 0].sum(), 2 * weights + np.exp(logs).ravel() @ design

    found = minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B", tol=1e-6)
    return (found.x / scale).reshape(-1, 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game", choices=list(GAMES))
    rules = GAMES[parser.parse_args().game]()
    profile = profile_of(rules)
    opponents = ["greedy", "expert"]
    if "hold" in profile.experts[0].options:  # one that melds at once is a third kind of player
        opponents.append(functools.partial(ExpertAgent, version=0, hold=0))
    describe = describer(compiled(rules).engine, profile.inference.find_traits)
    traits = np.concatenate([positions(rules, describe, agent) for agent in opponents])
    tables = traits["table"][:, 0]
    weights = np.array([fit(traits[tables == table]) for table in np.unique(tables)])
    write_fitted(profile.folder / "inference.json", NAMES, weights)


if __name__ == "__main__":
    main()
