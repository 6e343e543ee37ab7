"""`evaluate`: a trained agent's probabilities and values."""

import dataclasses
import shutil

import numpy as np
import pytest

from paynme_agents import make_agent
from paynme_agents._core.network import Architecture
from paynme_agents.trained import Critic, TrainedPolicy
from paynme_env import BatchEnv, PayMeRules, RummyRules
from paynme_training import Run
from support.paths import ROOT
from support.small import PAY_ME, every_game, positions, tiny

RELEASED_RUN = ROOT / "tests/samples/seeds-v1/seed-0"


def untrained(rules, policy):
    architecture = Architecture(policy, 4, False)
    weights = architecture.build(rules).initial_weights(0)
    return TrainedPolicy(rules, 0, architecture, weights, Critic("margin", 1.0, 1.0))


def values_of(policy):
    return policy(policy.rules).evaluate(*positions(policy.rules, games=2, steps=3))[1]


@pytest.mark.slow
@every_game
@pytest.mark.parametrize("kind", ["champion", "cards", "mlp"])
def test_the_probabilities_cover_the_legal_actions_and_favour_the_move_played(rules, kind):
    agent = make_agent(kind, rules) if kind == "champion" else untrained(rules, kind)(rules)
    observations, masks = positions(rules)
    probabilities, values = agent.evaluate(observations, masks)
    assert probabilities.shape == masks.shape and values.shape == (len(masks),)
    assert np.array_equal(probabilities > 0, masks != 0)
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert np.array_equal(probabilities.argmax(axis=1), agent.act(observations, masks))
    last = agent.evaluate(observations[-1:], masks[-1:])
    assert np.allclose(last[0], probabilities[-1:], atol=1e-4)
    assert np.allclose(last[1], values[-1:], atol=1e-3)
    assert [len(part) for part in agent.evaluate(observations[:0], masks[:0])] == [0, 0]


@every_game
def test_it_refuses_what_act_refuses(rules):
    agent, (observations, masks) = make_agent("champion", rules), positions(rules, steps=0)
    for bad in (np.zeros_like(masks), np.ones_like(masks), masks[:, 1:], masks[1:]):
        with pytest.raises(ValueError) as by_act:
            agent.act(observations, bad)
        with pytest.raises(ValueError) as by_evaluate:
            agent.evaluate(observations, bad)
        assert str(by_evaluate.value) == str(by_act.value)


@pytest.mark.slow
@pytest.mark.parametrize("rules", [PayMeRules(rounds=(4,)), RummyRules()], ids=lambda r: r.game)
@pytest.mark.filterwarnings("error")
def test_the_champions_value_is_the_rounds_margin_in_points(rules):
    agent, env = make_agent("champion-v0", rules), BatchEnv(rules, 256)
    step, playing = env.reset(0), np.ones(256, bool)
    margins, foretold = np.zeros((256, 2)), []
    while playing.any():
        probabilities, values = agent.evaluate(step.observation, step.action_mask)
        foretold.append((np.flatnonzero(playing), step.player[playing], values[playing]))
        step = env.step(np.where(playing, probabilities.argmax(axis=1), -1))
        margins += step.rewards
        playing &= ~step.round_done
    games, seats, values = map(np.concatenate, zip(*foretold, strict=True))
    assert 0.7 < np.polyfit(values, margins[games, seats], 1)[0] < 1.4


@pytest.mark.parametrize(("reward", "factor"), [("margin", 4), ("points", 4), ("win", 1)])
@pytest.mark.filterwarnings("error")
def test_a_runs_file_keeps_its_unit_when_moved(reward, factor, tmp_path):
    unscaled = untrained(PAY_ME, "mlp")
    settings = tiny(policy="mlp", width=4, reward=reward, reward_scale=0.25)
    run = Run._create(tmp_path / "run", settings, dict(unscaled.weights), {})
    moved = shutil.copy(run.folder / "best.safetensors", tmp_path)
    assert np.allclose(values_of(TrainedPolicy.load(moved)), factor * values_of(unscaled))


@pytest.mark.filterwarnings("error")
def test_released_weights_take_their_unit_from_their_run_or_have_none(tmp_path):
    folder = shutil.copytree(RELEASED_RUN, tmp_path / "run")
    policy, settings = TrainedPolicy.load(folder), folder / "run.json"
    raw = values_of(dataclasses.replace(policy, critic=Critic("win", 1.0, 1.0)))
    assert raw.any() and np.allclose(values_of(policy), raw / 0.05)
    settings.write_text(settings.read_text().replace('scale": 0.05', 'scale": 0.5'))
    assert np.allclose(values_of(TrainedPolicy.load(folder)), raw / 0.5)
    for spoil in (lambda: settings.write_text("{"), settings.unlink):
        spoil()
        unstated, seen = TrainedPolicy.load(folder), positions(policy.rules, games=2, steps=3)
        probabilities, values = unstated(policy.rules).evaluate(*seen)
        assert np.isnan(values).all()
        assert np.array_equal(probabilities, policy(policy.rules).evaluate(*seen)[0])
