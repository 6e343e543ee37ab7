"""Short matches, and runs that take a moment."""

import numpy as np
import pytest

from paynme_agents import make_agent
from paynme_env import BatchEnv, PayMeRules, RummyRules
from paynme_training import Settings

PAY_ME = PayMeRules(rounds=(1, 4), max_turns=8)
RUMMY = RummyRules(target=60, max_turns=8, max_rounds=3)
every_game = pytest.mark.parametrize("rules", [PAY_ME, RUMMY], ids=lambda rules: rules.game)

TINY = {"num_envs": 32, "rollout_steps": 8, "batch_size": 128, "width": 8, "steps": 512}
TINY |= {"evaluations": 2, "eval_deals": 4}


def tiny(rules=PAY_ME, **changes):
    return Settings(rules=rules, **TINY | changes)


def flags(**changes):
    words = ["--rule", "rounds=1,4", "--rule", "max_turns=8"]
    for name, value in (TINY | changes).items():
        words += [] if value is None else [f"--{name.replace('_', '-')}", str(value)]
    return words


def positions(rules, agent="greedy", games=16, steps=60):
    """Observations and masks from real play, finished matches among them."""
    env, player = BatchEnv(rules, games), make_agent(agent, rules)
    seen = [env.reset(1)]
    for _ in range(steps):
        seen.append(env.step(player.act(seen[-1].observation, seen[-1].action_mask)))
    return np.concatenate([s.observation for s in seen]), np.concatenate(
        [s.action_mask for s in seen]
    )


def same_arrays(first, second):
    return first.keys() == second.keys() and all((first[k] == second[k]).all() for k in first)
