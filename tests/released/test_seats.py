"""What a whole-number seed gives in Gymnasium and Stable-Baselines3 never changes.

The sample was written by the first release. There is no switch to write it again.
"""

import hashlib
import json

import gymnasium
import numpy as np
import pytest

from paynme_agents import make_agent
from paynme_env import PayMeRules, RummyRules
from paynme_training import make_vec_env
from support.gym import make
from support.paths import SAMPLES

pytestmark = pytest.mark.filterwarnings("ignore:an illegal action")

SAMPLE = SAMPLES / "released" / "seats.json"
TABLES = {
    "pay-me": PayMeRules(players=3, rounds=(1, 2), max_turns=3),
    "rummy": RummyRules(max_rounds=2, max_turns=3),
}


def stateful(rules, seed):
    agent = make_agent("random", rules, seed)
    agent.stateful = True
    return agent


OPPONENTS = ["greedy", "random", stateful]


def single(rules):
    env, rng = make(rules, opponent=OPPONENTS).unwrapped, np.random.default_rng(0)
    for match, seed in enumerate([3, None, None, None, 2**70, None, None, None]):
        yield env.reset(seed=seed)[0]
        if match == 2:
            env.set_opponent(["random", "expert-v0"])
        done = False
        while not done:
            observation, reward, done, _, info = env.step(rng.integers(rules.num_actions))
            yield from (observation, reward, info["action_mask"], info["illegal"], env.seat)


def vector(rules):
    envs = make(rules, gymnasium.make_vec, num_envs=5, opponent=OPPONENTS)
    rng = np.random.default_rng(0)
    for seed in (3, None, 4):
        yield envs.reset(seed=seed)[0]
        for step in range(50):
            if (seed, step) == (None, 20):
                envs.set_opponent(["random", "expert-v0"])
            *shown, info = envs.step(rng.integers(rules.num_actions, size=5))
            yield from (*shown, info["action_mask"], info["illegal"])


def stable_baselines(rules):
    venv, rng = make_vec_env(rules, 5, OPPONENTS, seed=3), np.random.default_rng(0)
    for _ in range(2):
        yield venv.reset()
        for _ in range(50):
            yield from venv.step(rng.integers(rules.num_actions, size=5))[:3]
        venv.set_opponent(["random", "expert-v0"])


PINS = {"single": single, "vector": vector, "stable-baselines": stable_baselines}


def digest(pin, table):
    shown = (np.asarray(array, "<f8").tobytes() for array in PINS[pin](TABLES[table]))
    return hashlib.sha256(b"".join(shown)).hexdigest()


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("pin", PINS)
def test_a_seed_plays_as_released(pin, table):
    assert digest(pin, table) == json.loads(SAMPLE.read_text())[table][pin]
