"""Solver features, episodes of one round, the infos, and the penalty for illegal moves."""

import numpy as np
import pytest

from paynme_env import IllegalActionError
from paynme_env.features import SolverFeatures
from support.gym import make
from support.small import PAY_ME, every_game


@every_game
def test_episodes_of_one_round_are_the_same_match_in_parts(rules):
    whole, parts = make(rules).unwrapped, make(rules, episode="round", features=True).unwrapped
    features, done, rounds = SolverFeatures(rules), False, 0
    observation, info = whole.reset(seed=1)
    assert (parts.reset(seed=1)[0] == features(observation)).all()
    while not done:
        action = info["action_mask"].argmax()
        observation, reward, done, _, info = whole.step(action)
        shown, paid, ended, _, _ = parts.step(action)
        assert (shown == features(observation)).all() and parts.observation_space.contains(shown)
        assert (paid, ended) == (reward, info["round_done"])
        assert (info["seat"], tuple(info["scores"])) == (whole.seat, whole.game.scores)
        assert tuple(np.flatnonzero(info["winners"])) == whole.game.winners
        rounds += ended
        if ended and not done:
            with pytest.raises(IllegalActionError, match="the round is over"):
                parts.step(0)
            again, fresh = parts.reset()
            assert (again == shown).all() and not fresh["round_done"]
    assert rounds > 1 and info["winners"].any()
    assert (parts.reset()[0] == features(whole.reset()[0])).all()


def test_a_seed_starts_a_new_match_after_a_round():
    env = make(PAY_ME, episode="round").unwrapped
    first, _ = env.reset(seed=1)
    while not env.step(env.action_masks().argmax())[2]:
        pass
    assert (env.reset(seed=1)[0] == first).all()


@pytest.mark.filterwarnings("ignore:an illegal action")
@every_game
def test_only_an_illegal_move_costs_the_penalty(rules):
    free, fined = make(rules), make(rules, illegal_penalty=2.5)
    free.reset(seed=0), fined.reset(seed=0)
    for action, illegal in [(0, False), (0, True)]:
        _, reward, _, _, info = fined.step(action)
        assert info["illegal"] == illegal and reward == free.step(action)[1] - 2.5 * illegal


@pytest.mark.parametrize(
    "keywords",
    [
        *({"illegal_penalty": value} for value in (-1, np.nan, np.inf, "1", True, None)),
        {"episode": "turn"},
        {"episode": "round", "reward": "win"},
        {"features": "yes"},
    ],
)
def test_a_wrong_keyword_is_named(keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        make(PAY_ME, **keywords)
