import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import DQN, PPO
from stable_baselines3.common import env_util, evaluation
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor, VecNormalize

from paynme_agents import make_agent
from paynme_env import RummyRules
from paynme_training import make_vec_env
from support.gym import IDS, make
from support.small import PAY_ME, every_game

SMALL = {"policy_kwargs": {"net_arch": [8]}, "seed": 0, "batch_size": 32}
pytestmark = pytest.mark.filterwarnings("ignore:an illegal action")


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def in_subprocesses(rules):
    options = rules.to_dict()
    name = IDS[options.pop("game")]
    return env_util.make_vec_env(
        name, 2, env_kwargs=options | {"on_illegal": "raise"}, vec_env_cls=SubprocVecEnv
    )


def native(rules):
    return make_vec_env(rules, num_envs=4, on_illegal="raise", seed=0)


@every_game
def test_its_checker_passes(rules):
    check_env(make(rules).unwrapped)


@pytest.mark.slow
@every_game
@pytest.mark.parametrize("build", [native, lambda r: VecNormalize(native(r)), in_subprocesses])
def test_maskable_ppo_never_loses_the_masks(rules, build):
    """An illegal action would raise."""
    venv = build(rules)
    try:
        model = MaskablePPO("MlpPolicy", venv, n_steps=32, n_epochs=1, **SMALL).learn(128)
        returns, _ = evaluate_policy(model, venv, 4, return_episode_rewards=True)
    finally:
        venv.close()
    assert model.num_timesteps == 128 and len(returns) == 4


@every_game
def test_learners_that_ignore_masks_run(rules):
    ppo = PPO("MlpPolicy", make_vec_env(rules, 4), n_steps=32, n_epochs=1, **SMALL).learn(256)
    dqn = DQN("MlpPolicy", make(rules), buffer_size=256, learning_starts=64, **SMALL).learn(128)
    assert ppo.ep_info_buffer and dqn.ep_info_buffer


@every_game
def test_a_finished_match_restarts_within_the_step(rules):
    venv, agent = make_vec_env(rules, 16, reward="points", seed=0), make_agent("greedy", rules)
    observation, earned, ended = venv.reset(), np.zeros(16), 0
    for _ in range(100):
        observation, rewards, dones, infos = venv.step(agent.act(observation, venv.action_masks()))
        earned += rewards
        assert (rules.decode(observation).phase < 2).all()
        for game in np.flatnonzero(dones):
            total = rules.decode(infos[game]["terminal_observation"]).total[0]
            assert earned[game] == infos[game]["episode"]["r"] == rules.sign * total
        earned[dones], ended = 0, ended + dones.sum()
    assert ended > 16


@every_game
def test_seeds_attributes_and_bad_actions(rules):
    venv = make_vec_env(rules, 3, seed=5)
    first, second = venv.reset(), venv.reset()
    venv.seed(5)
    assert (venv.reset() == first).all() and (first != second).any()
    assert venv.get_attr("render_mode") == [None] * 3
    assert venv.has_attr("action_masks") and not venv.has_attr("nothing")
    assert venv.env_method("action_masks", indices=[1]).shape == (1, rules.num_actions)
    venv.env_method("set_opponent", "random")
    for actions in ([0, 0], [0.0] * 3, [0, 0, rules.num_actions], [0, -1, 0]):
        with pytest.raises(ValueError, match="action"):
            venv.step(np.array(actions))
    assert (venv.step(np.zeros(3, int))[0] != first).any()


@pytest.mark.filterwarnings("error:Evaluation environment is not wrapped")
@pytest.mark.parametrize(
    ("learner", "evaluate", "callback"),
    [
        (PPO, evaluation.evaluate_policy, EvalCallback),
        (MaskablePPO, evaluate_policy, MaskableEvalCallback),
    ],
)
def test_evaluations_report_true_returns_under_scaled_rewards(learner, evaluate, callback):
    def scaled():
        return VecNormalize(make_vec_env(PAY_ME, 4, seed=1), norm_obs=False)

    model = learner("MlpPolicy", scaled(), n_steps=8, n_epochs=1, **SMALL)
    true = evaluate(model, make_vec_env(PAY_ME, 4, seed=1), 8, return_episode_rewards=True)
    assert any(true[0]) and evaluate(model, scaled(), 8, return_episode_rewards=True) == true
    with pytest.warns(UserWarning, match="already wrapped"):
        on_top = VecNormalize(VecMonitor(make_vec_env(PAY_ME, 4, seed=1)), norm_obs=False)
    assert evaluate(model, on_top, 8, return_episode_rewards=True) == true
    watcher = callback(scaled(), n_eval_episodes=8, eval_freq=8, verbose=0)
    model.learn(32, callback=watcher)  # it evaluates once, before the first update
    assert watcher.last_mean_reward == np.mean(true[0])


def test_a_finished_match_is_reported_as_monitor_does():
    def last_info(venv):
        venv.reset()
        while True:
            _, _, done, infos = venv.step(np.array(venv.env_method("action_masks")).argmax(1))
            assert infos[0]["TimeLimit.truncated"] is False
            if done[0]:
                return infos[0]

    ours = last_info(make_vec_env(PAY_ME, 1, seed=3))
    theirs = last_info(env_util.make_vec_env(lambda: make(PAY_ME), seed=3))
    assert ours.keys() == theirs.keys()
    assert ours["episode"].pop("t") >= 0 and theirs["episode"].pop("t") >= 0
    assert ours["episode"] == theirs["episode"]
    assert make_vec_env(PAY_ME, 2).env_is_wrapped(gymnasium.wrappers.TimeLimit) == [False] * 2


def test_no_two_play_the_same_deals_unless_they_share_a_seed():
    def first_turns(**seed):
        return {row.tobytes() for row in make_vec_env(RummyRules(), 16, **seed).reset()}

    assert first_turns().isdisjoint(first_turns())
    assert first_turns(seed=0) == first_turns(seed=0)
