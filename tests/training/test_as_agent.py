"""Stable-Baselines3 models as agents."""

import dataclasses
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

from paynme_agents import arena, make_agent
from paynme_agents.selfplay import SelfPlayEnv
from paynme_env.features import SolverFeatures
from paynme_training import as_agent, make_vec_env
from support.small import PAY_ME, RUMMY, every_game, positions

pytestmark = pytest.mark.filterwarnings("ignore:an illegal action")
ROLLOUTS = {"n_steps": 8, "batch_size": 16, "n_epochs": 1}
OPTIONS = {MaskablePPO: ROLLOUTS, PPO: ROLLOUTS, A2C: {}, DQN: {"buffer_size": 64}}


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def trained(kind, venv):
    small = {"net_arch": [8]} | ({"lstm_hidden_size": 8} if kind is RecurrentPPO else {})
    options = OPTIONS.get(kind, ROLLOUTS)
    return kind(
        "MlpLstmPolicy" if kind is RecurrentPPO else "MlpPolicy",
        venv,
        policy_kwargs=small,
        seed=0,
        **options,
    ).learn(16)


@pytest.mark.slow
@every_game
@pytest.mark.parametrize("features", [False, True])
@pytest.mark.parametrize("kind", OPTIONS)
def test_it_plays_the_models_best_legal_action(kind, features, rules):
    venv = VecNormalize(make_vec_env(rules, 2, features=features))
    model = trained(kind, venv)
    agent = make_agent(pickle.loads(pickle.dumps(as_agent(model))), rules)
    observation, mask = positions(rules, games=4, steps=6)
    inputs = venv.normalize_obs(venv.venv._observer(observation))
    best, _ = model.predict(inputs, deterministic=True)
    assert (agent.act(observation, np.ones_like(mask)) == best).all()
    assert mask[np.arange(len(mask)), agent.act(observation, mask)].all()


@pytest.mark.parametrize("episode", ["match", "round"])
def test_a_recurrent_model_remembers_as_it_did_in_training(episode):
    model, count = trained(RecurrentPPO, make_vec_env(PAY_ME, 2)), 3
    env = SelfPlayEnv(PAY_ME, count, "greedy", episode=episode)
    step, state = env.reset(0, teacher=as_agent(model, episode=episode)), None
    for _ in range(50):
        actions, slots = env.advice(), np.arange(count) * PAY_ME.players + step.seat
        _, state = model.predict(step.observation.astype(np.float32), state, step.is_first)
        memory = env._table.teacher.agent._memory
        np.testing.assert_allclose(memory[:, :, slots], state, atol=1e-5)
        step = env.step(actions)


def test_the_hash_follows_the_weights_and_the_statistics():
    model = trained(PPO, make_vec_env(PAY_ME, 2))
    generator, before = torch.get_rng_state(), as_agent(model)
    assert (generator == torch.get_rng_state()).all()
    assert before.weights_sha256 == as_agent(model).weights_sha256
    scaled, kept = as_agent(model, VecNormalize(make_vec_env(PAY_ME, 1))), as_agent(model)
    after = as_agent(model.learn(16))
    assert kept.weights_sha256 == before.weights_sha256
    assert len({each.weights_sha256 for each in (before, scaled, after)}) == 3


def test_what_does_not_fit_is_refused(tmp_path):
    model, three = trained(PPO, make_vec_env(PAY_ME, 2)), dataclasses.replace(PAY_ME, players=3)
    with pytest.raises(ValueError, match="trained at Pay Me, not Rummy"):
        make_agent(as_agent(model), RUMMY)
    with pytest.raises(ValueError, match="another number of players"):
        make_agent(as_agent(model), three)
    with pytest.raises(ValueError, match="normalize is for"):
        as_agent(model, VecNormalize(make_vec_env(three, 1)))
    with pytest.raises(ValueError, match="must be a VecNormalize"):
        as_agent(model, "statistics.pkl")
    with pytest.raises(ValueError, match="a loaded model"):
        as_agent("model.zip")
    model.save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="as_agent"):
        make_agent(tmp_path / "model.zip", PAY_ME)


@pytest.mark.slow
def test_it_plays_alike_in_workers():
    factory = as_agent(trained(PPO, make_vec_env(PAY_ME, 2, features=True)))
    rules = dataclasses.replace(PAY_ME, players=3)
    here, there = (
        arena.play([factory, "greedy", "greedy"], rules, deals=4, luck=False, jobs=jobs).to_dict()[
            "agents"
        ][0]
        for jobs in (1, 2)
    )
    assert here["margin"] == there["margin"] and there["weights_sha256"] == factory.weights_sha256


def plays_as_on(features, factory, model):
    observation, mask = positions(features.rules, games=8, steps=12)
    extra = model.observation_space.shape[0] - features.size
    inputs = np.pad(features(observation), [(0, 0), (0, extra)])
    best, _ = model.predict(inputs, action_masks=mask, deterministic=True)
    return (factory(features.rules).act(observation, mask) == best).all()


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize("lookahead", [False, True])
def test_a_model_keeps_its_features_when_saved(lookahead, version, tmp_path):
    own, other = (SolverFeatures(PAY_ME, on, version=version) for on in (lookahead, not lookahead))
    model = trained(MaskablePPO, make_vec_env(PAY_ME, 2, features=own))
    model.save(file := tmp_path / "model.zip")
    for each in (model, MaskablePPO.load(file)):
        assert plays_as_on(own, as_agent(each), model)
        assert not plays_as_on(other, as_agent(each), model)
    MaskablePPO.load(file, make_vec_env(PAY_ME, 2, features=own))
    wrong = make_vec_env(PAY_ME, 2, features=other)
    with pytest.raises(ValueError, match=r"spaces do not match.*\+lookahead"):
        MaskablePPO.load(file, wrong)
    for given in ({"features": other}, {"normalize": VecNormalize(wrong)}):
        with pytest.raises(ValueError, match=r"different solver features|normalize is for"):
            as_agent(model, **given)


def test_features_that_a_model_does_not_state_are_never_guessed(tmp_path):
    def saved_with_a_plain_box(features):
        venv = make_vec_env(features.rules, 2, features=features)
        venv.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (features.size,))
        trained(MaskablePPO, venv).save(tmp_path / "model.zip")
        return MaskablePPO.load(tmp_path / "model.zip")

    ahead, plain = SolverFeatures(PAY_ME, lookahead=True), SolverFeatures(RUMMY)
    model = saved_with_a_plain_box(ahead)
    with pytest.raises(ValueError, match=r"features=SolverFeatures\(rules, lookahead=True"):
        as_agent(model)(PAY_ME)
    assert plays_as_on(ahead, as_agent(model, features=ahead), model)
    model = saved_with_a_plain_box(without := SolverFeatures(PAY_ME))
    model.set_env(make_vec_env(PAY_ME, 2, features=True))
    assert plays_as_on(without, as_agent(model), model)
    model = saved_with_a_plain_box(plain)  # Rummy has no look-ahead to mistake
    assert plays_as_on(plain, as_agent(model), model)


def test_environments_show_features_just_as_they_are():
    kinds = [SolverFeatures(PAY_ME, on, version=v) for on in (False, True) for v in (0, 1)]
    rows = [make_vec_env(PAY_ME, 2, seed=0, features=own).reset() for own in kinds]
    seen = make_vec_env(PAY_ME, 2, seed=0).reset()
    for own, shown in zip(kinds, rows, strict=True):
        assert np.array_equal(shown, own(seen))
        env = gymnasium.make("paynme_agents:paynme/PayMe-v0", features=own)
        assert env.reset(seed=0)[0].shape == env.observation_space.shape == shown.shape[1:]


@pytest.mark.slow
@pytest.mark.parametrize("features", [False, True])
@pytest.mark.parametrize("kind", [MaskablePPO, DQN])
def test_a_loaded_model_is_refused_without_the_statistics_that_it_learnt_with(
    kind, features, tmp_path
):
    def loaded(wrap):
        trained(kind, venv := wrap(make_vec_env(PAY_ME, 2, features=features))).save(
            tmp_path / "model.zip"
        )
        return kind.load(tmp_path / "model.zip"), venv

    model, venv = loaded(VecNormalize)
    with pytest.raises(ValueError, match="give as_agent normalize="):
        as_agent(model)
    assert as_agent(model, venv).statistics
    for harmless in (lambda venv: venv, lambda venv: VecNormalize(venv, norm_obs=False)):
        assert not as_agent(loaded(harmless)[0]).statistics


@pytest.mark.parametrize(("episode", "other"), [("match", "round"), ("round", "match")])
def test_a_recurrent_model_keeps_its_kind_of_episode(episode, other, tmp_path):
    trained(RecurrentPPO, make_vec_env(PAY_ME, 2, episode=episode)).save(tmp_path / "model.zip")
    model = RecurrentPPO.load(tmp_path / "model.zip")
    own, told = as_agent(model), as_agent(model, episode=other)
    assert own.by_round == (episode == "round") != told.by_round
    assert own.weights_sha256 != told.weights_sha256
    del model.observation_space.episode  # as 0.2 saved it
    with pytest.raises(ValueError, match="when its memory was cleared"):
        as_agent(model)


def test_saved_models_find_their_space_by_a_name_that_stays():
    space = make_vec_env(PAY_ME, 1, features=True).observation_space
    assert b"cpaynme_agents.gym_envs\nFeatureSpace" in pickle.dumps(space, 0)
