"""Agents of many strengths and styles, on which `quiz.py` compares a quiz with the arena."""

import dataclasses
import sys
from functools import partial
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "tools"))

import styles
from paynme_agents import make_agent
from paynme_agents._core.profile import PROFILES
from paynme_agents.expert import ExpertAgent
from paynme_agents.holding import HoldingAgent
from paynme_env._core.state import DRAW_DISCARD, DRAW_STOCK


class Slipping:
    """It makes a random move now and then."""

    def __init__(self, agent, share, rules, seed):
        self.own, self.random = make_agent(agent, rules), make_agent("random", rules, seed)
        self.share, self.rng = share, np.random.default_rng(seed)

    def act(self, observation, mask):
        slips = self.rng.random(len(mask)) < self.share
        return np.where(slips, self.random.act(observation, mask), self.own.act(observation, mask))


class Divided:
    """One agent draws, and another plays."""

    def __init__(self, draws, plays, rules, seed):
        self.agents = make_agent(draws, rules, seed), make_agent(plays, rules, seed)

    def act(self, observation, mask):
        is_draw = mask[:, DRAW_STOCK] | mask[:, DRAW_DISCARD]
        return np.where(is_draw, *(agent.act(observation, mask) for agent in self.agents))


class FromTheStock:
    """As a drawer: it takes from the pile only if it must."""

    def __init__(self, rules, seed):
        pass

    def act(self, observation, mask):
        return mask.argmax(axis=1)


def blurred(share, rules, seed):
    """`champion-v1` with noise in its weights: a weaker network, whose mistakes are habits."""
    policy, rng = make_agent("champion-v1", rules).policy, np.random.default_rng(0)
    weights = {
        name: (own * (1 + share * rng.standard_normal(own.shape))).astype(np.float32)
        for name, own in sorted(policy.weights.items())
    }
    return dataclasses.replace(policy, weights=weights)(rules)


SHARED = {
    "random": "random",
    "greedy": "greedy",
    "expert": "expert",
    "expert, not watching": partial(ExpertAgent, watch=False),
    "expert, waiting 4 turns": partial(ExpertAgent, wait=4),
    "expert, 5% random": partial(Slipping, "expert", 0.05),
    "expert, 30% random": partial(Slipping, "expert", 0.3),
    "greedy, 10% random": partial(Slipping, "greedy", 0.1),
    "expert, never from the pile": partial(Divided, FromTheStock, "expert"),
    "expert, with greedy's draws": partial(Divided, "greedy", "expert"),
    "champion-v1, a little blurred": partial(blurred, 0.3),
    "champion-v1, very blurred": partial(blurred, 0.6),
}
OWN = {
    "pay-me": {"expert, spending wild cards": partial(ExpertAgent, save_wilds=False)},
    "rummy": {"early melder": styles.early_melder, "holder": HoldingAgent},
    "gin": {
        name.replace("_", " "): getattr(styles, name) for name in ("undercutter", "gin_seeker")
    },
}


def agents_of(game):
    champions = {f"champion-v{n}": f"champion-v{n}" for n in PROFILES[game].champions}
    return SHARED | OWN[game] | champions
