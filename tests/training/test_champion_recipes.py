"""The script that makes the champions, and the players that they meet."""

import numpy as np
import pytest

import paired_play_outs
import styles
import train_champion
from paynme_agents import make_agent, studies
from paynme_env import GAMES, GinRules, PayMeRules

RULES = PayMeRules(rounds=(3, 6))


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
def test_a_recipe_runs_to_its_end_and_gives_the_champions_network(game, monkeypatch, tmp_path):
    brief = {"steps": 512, "num_envs": 64, "rollout_steps": 8, "batch_size": 512}
    monkeypatch.setattr(paired_play_outs, "TABLES", dict.fromkeys(paired_play_outs.TABLES, 20))
    monkeypatch.setattr(paired_play_outs, "MATCHES", 16)
    policy = train_champion.trained(game, tmp_path, **brief)
    shipped = make_agent("champion-v2", GAMES[game]()).policy
    assert (policy.architecture, policy.critic) == (shipped.architecture, shipped.critic)
    assert train_champion.trained(game, tmp_path).weights_sha256 == policy.weights_sha256


@pytest.mark.slow
def test_gins_styles_differ_in_how_readily_they_knock():
    rules = GinRules(max_rounds=1)
    knocks = rules.action_verbs == rules.verbs.index("knock")

    def readiness(agent):
        played = studies.positions([agent] * 2, rules, 200, seed=0)
        return knocks[played.action[(played.action_mask & knocks).any(axis=1)]].mean()

    players = styles.gin_seeker, styles.undercutter, "expert-v0", styles.early_knocker
    seeker, undercutter, expert, early = map(readiness, players)
    assert max(seeker, undercutter) < expert < early


@pytest.mark.slow
def test_paired_play_outs_teach_the_moves_that_gained(monkeypatch):
    monkeypatch.setattr(paired_play_outs, "BATCH", 256)
    policy = make_agent("champion-v0", RULES).policy
    parts = zip(*paired_play_outs.gather(policy, RULES, 600, seed=0), strict=True)
    lessons = paired_play_outs.Lessons(*map(np.concatenate, parts))
    rows, tried = np.arange(len(lessons.moves)), lessons.moves >= 0
    assert lessons.masks[rows[:, None], lessons.moves][tried].all()
    assert not lessons.gains[:, 0].any() and lessons.gains[:, 1].mean() < 0

    def gain(own):
        predict = own.architecture.build(RULES).predictor(own.weights)
        legal, rated, _ = predict(lessons.inputs.astype(np.float32), lessons.masks)
        logits = np.zeros(lessons.masks.shape)
        np.put_along_axis(logits, legal.ids, rated, axis=1)
        best = np.where(tried, logits[rows[:, None], lessons.moves], -np.inf).argmax(axis=1)
        return lessons.gains[rows, best].mean()

    assert gain(paired_play_outs.fitted(policy, lessons, epochs=30)) > gain(policy) + 0.1
