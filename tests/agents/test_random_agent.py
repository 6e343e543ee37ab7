"""`random`, and what both baseline agents refuse."""

import numpy as np
import pytest
from scipy.stats import chisquare

from paynme_agents import make_agent
from paynme_env import BatchEnv
from support.positions import every_game


@every_game
def test_random_picks_uniformly_from_any_mask_and_follows_its_seed(rules):
    mask = np.zeros((10_000, rules.num_actions), bool)
    allowed = [0, 15, 16, 63, 64, 100, rules.num_actions - 17, rules.num_actions - 1]
    mask[:, allowed] = True
    observation = np.zeros((len(mask), rules.observation_size), np.int16)
    agents = [make_agent("random", rules, seed=seed) for seed in (0, 0, 1)]
    first, again, other, later = (agent.act(observation, mask) for agent in [*agents, agents[0]])
    actions, counts = np.unique(first, return_counts=True)
    assert actions.tolist() == sorted(allowed) and chisquare(counts).pvalue > 0.001
    assert (first == again).all() and (first != other).any() and (first != later).any()


@every_game
def test_the_batchs_random_actions_are_uniform_too(rules):
    env = BatchEnv(rules, 5000)
    env.reset(seed=[7] * 5000)
    legal = env.step([1] * 5000).action_mask[0].nonzero()[0]
    actions, counts = np.unique(env.random_actions(np.random.default_rng(0)), return_counts=True)
    assert np.array_equal(actions, legal) and chisquare(counts).pvalue > 0.001


@every_game
@pytest.mark.parametrize("name", ["random", "greedy"])
def test_agents_take_either_dtype_and_refuse_wrong_shapes_and_empty_masks(rules, name):
    observation, mask, *_ = BatchEnv(rules, 3).reset(seed=0)
    first, second = (make_agent(name, rules, seed=0) for _ in range(2))
    assert (first.act(observation, mask) == second.act(observation.astype("f4"), mask > 0)).all()
    assert first.act(observation[:0], mask[:0]).shape == (0,)
    for wrong in [(observation[0], mask[0]), (observation, mask[:2]), (observation[:, 1:], mask)]:
        with pytest.raises(ValueError, match="shape"):
            first.act(*wrong)
    with pytest.raises(ValueError, match="row 0"):
        first.act(observation, mask * 0)
