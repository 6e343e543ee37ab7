"""What an environment returns is the caller's, to keep and to write on."""

import copy
import itertools

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

from paynme_env import BatchEnv, Game, PayMeRules, pay_me_v0
from support.gym import make

OPTIONS = {"players": 3, "rounds": (1, 2), "max_turns": 2}
RULES = PayMeRules(**OPTIONS)


def turn_based(**settings):
    env = pay_me_v0.env(**OPTIONS, **settings)
    env.reset(seed=0)
    for _ in env.agent_iter():
        yield env.last(), env.state()
        yield env.infos, env.rewards, env.terminations, env.truncations, env.agents
        env.step(None if env.game.done else env.game.legal_actions()[0])


def parallel(**settings):
    env = turn_based_aec_to_parallel(pay_me_v0.env(**OPTIONS, **settings))
    yield env.reset(seed=0)
    while env.agents:
        action = env.unwrapped.game.legal_actions()[0]
        yield env.step(dict.fromkeys(env.agents, action)), env.agents


def single(**settings):
    env = make(RULES, **settings)
    yield env.reset(seed=0)
    for _ in range(20):
        yield (step := env.step(env.unwrapped.action_masks().argmax()))
        yield env.reset() if step[2] else env.unwrapped.action_masks()


def vector(**settings):
    env = make(RULES, gymnasium.make_vec, num_envs=3, **settings)
    yield env.reset(seed=0)
    for _ in range(20):
        yield env.step(env.action_masks().argmax(axis=1)), env.action_masks()


def batch(size):
    env, rng = BatchEnv(RULES, size), np.random.default_rng(0)
    yield tuple(env.reset(seed=0))
    for _ in range(5):
        yield tuple(env.step(env.random_actions(rng))), env.state(), env.observe([0] * size)


def game():
    match = Game(RULES, 0)
    while not match.done:
        yield match.observe(0), match.action_mask(), match.rewards(), match.legal_actions()
        yield match.scores, match.history, match.events(0), match.snapshot(), match.last_round
        match.step(match.legal_actions()[0])


PETTINGZOO = [{}, {"mask_in": "info"}, {"on_illegal": "random"}]
RESETS = AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP
RUNS = [
    *itertools.product([turn_based, parallel], PETTINGZOO),
    *((single, {"features": features}) for features in (False, True)),
    *((vector, {"autoreset_mode": mode, "features": True}) for mode in RESETS),
    (vector, {"autoreset_mode": AutoresetMode.SAME_STEP, "max_episode_steps": 3}),
    *((batch, {"size": size}) for size in (2, 1500)),  # large arrays are lent
    (game, {}),
]


def alike(one, other):
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(alike, one, other))
    return data_equivalence(one, other, exact=True)


def overwrite_arrays(returned):
    if isinstance(returned, np.ndarray) and returned.dtype != object:
        returned[...] = returned == 0
    elif isinstance(returned, dict | list | tuple | np.ndarray):
        for part in returned.values() if isinstance(returned, dict) else returned:
            overwrite_arrays(part)


@pytest.mark.parametrize(("run", "settings"), RUNS)
def test_later_steps_change_nothing_that_was_returned(run, settings):
    kept = [(returned, copy.deepcopy(returned)) for returned in run(**settings)]
    assert len(kept) > 5
    assert all(alike(now, then) for now, then in kept)


@pytest.mark.parametrize(("run", "settings"), [own for own in RUNS if own[0] is not turn_based])
def test_writing_on_a_returned_array_changes_no_later_step(run, settings):
    for untouched, returned in zip(run(**settings), run(**settings), strict=True):
        assert alike(untouched, returned)
        overwrite_arrays(returned)
