"""Rollouts in which every seat learns: whose reward is whose, and what the agents are told."""

import dataclasses

import numpy as np
import pytest
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from paynme_agents import make_agent
from paynme_agents.registry import resolve
from paynme_env import GinRules
from paynme_training import Run, resume, train
from paynme_training.ppo import advantages_by_seat
from paynme_training.tables import LearnerEnv, Opponent, Tables
from support.readers import Reader
from support.small import PAY_ME, RUMMY, every_game, positions, tiny


def naive_advantage(step, values, seats, paid, ended, gamma, lam):
    """Of one move in one match; None if the rollout does not show what followed."""
    for later in range(step, len(ended)):
        if ended[later]:
            return paid[later, seats[step]] - values[step]
        if seats[later + 1] == seats[step]:
            arguments = later + 1, values, seats, paid, ended, gamma, lam
            further = naive_advantage(*arguments) or 0
            return gamma * (values[later + 1] + lam * further) - values[step]
    return None


@pytest.mark.parametrize("players", [1, 2, 5])
def test_a_seats_next_state_is_its_own_next_decision(players):
    rng, steps, games = np.random.default_rng(players), 12, 20
    values, seats = rng.normal(size=(steps + 1, games)), rng.integers(players, size=(13, games))
    paid, ended = rng.normal(size=(steps, games, players)), rng.random((steps, games)) < 0.15
    found, known = advantages_by_seat(values, seats, paid, ended, 0.9, 0.7)
    for step, game in np.ndindex(steps, games):
        own = (part[:, game] for part in (values, seats, paid, ended))
        expected = naive_advantage(step, *own, 0.9, 0.7)
        assert known[step, game] == (expected is not None)
        assert found[step, game] == pytest.approx(expected or 0, abs=1e-5)


def tables_of(rules, reward, opponent=None, count=16, teacher=None):
    tables = Tables(rules, count, reward, np.random.default_rng(0))
    tables.set_opponents([Opponent(opponent and resolve(opponent), 1)])
    tables.reset(teacher)
    return tables


def greedy_moves(tables):
    return make_agent("greedy", tables.rules).act(tables.step.observation, tables.step.action_mask)


@pytest.mark.parametrize(("opponent", "seats"), [(None, 3), ("greedy", 1)])
def test_the_learner_holds_every_seat_or_one(opponent, seats):
    tables, acted = tables_of(dataclasses.replace(RUMMY, players=3), "margin", opponent), []
    for _ in range(12):
        acted.append(tables.step.player)
        tables.move(tables.step.action_mask.argmax(axis=1))
    assert {len(set(column)) for column in np.transpose(acted)} == {seats}


@pytest.mark.parametrize(
    "rules", [dataclasses.replace(PAY_ME, players=3), RUMMY, GinRules(target=30)], ids=str
)
def test_a_matchs_payments_add_up_to_its_win_less_an_even_chance(rules):
    tables, checked = tables_of(rules, "match"), 0
    paid, before = np.zeros((16, rules.players)), tables.step
    for move in range(300):
        if move % 20 == 0:
            tables.pay.refit(np.random.default_rng(move))
        games = [tables.env.game(index) for index in range(16)]
        outcome = tables.move(actions := greedy_moves(tables))
        paid += outcome.rewards
        for index in np.flatnonzero(tables.step.seed != before.seed):
            games[index].step(actions[index])
            winners = games[index].winners
            share = [(seat in winners) / len(winners) for seat in range(rules.players)]
            assert paid[index] + 1 / rules.players == pytest.approx(share, abs=1e-5)
            paid[index], checked = 0, checked + 1
        before = tables.step
    assert checked > 16


@pytest.mark.parametrize(("reward", "by_round"), [("margin", True), ("win", False)])
def test_an_episode_is_a_round_unless_only_the_match_pays(reward, by_round):
    tables, episodes, matches = tables_of(PAY_ME, reward), 0, 0
    for _ in range(100):
        seeds = tables.step.seed
        episodes += tables.move(greedy_moves(tables)).ended.sum()
        matches += (tables.step.seed != seeds).sum()
    assert matches and (episodes >= 2 * matches if by_round else episodes == matches)


@every_game
def test_a_teacher_is_told_the_moves_that_were_made(rules):
    tables = tables_of(rules, "margin", "greedy", 2, teacher=Reader)
    reader = tables._teacher.agent
    while not reader.finished:
        tables.advice()
        tables.move(tables.step.action_mask.argmax(1))
    assert reader.finished[0][-1].result is not None
    assert {event.action for event in reader.finished[0] if event.seat == 0} >= {0}
    tables.move(tables.advice())
    tables.reset()
    assert not reader.open


def test_readers_teach_and_oppose_in_a_run(tmp_path):
    name = "support.readers:Reader"
    run = train(tiny(clone=name, opponent=(name, "self")), tmp_path / "run", progress=False)
    assert run.progress == 1


@pytest.mark.slow
def test_further_rules_get_their_share_of_the_matches(tmp_path):
    settings = tiny(opponent="self", reward="match", also=["players=5", "players=3 ace-high=yes"])
    tables = LearnerEnv(settings, 0)._tables
    assert [(own.rules.players, own.env.num_envs) for own in tables] == [(2, 24), (5, 4), (3, 4)]
    assert tables[2].rules.ace_high and train(settings, tmp_path / "run", False).steps == 512
    with pytest.raises(ValueError, match="mlp does not fit all the rules"):
        train(dataclasses.replace(settings, policy="mlp"), tmp_path / "plain")


class Counting(BaseCallback):
    def __init__(self, limit):
        super().__init__()
        self.limit, self.heard = limit, []

    def _on_training_start(self):
        self.heard.append("start")

    def _on_rollout_end(self):
        self.heard.append(self.num_timesteps)

    def _on_step(self):
        assert len(self.locals["rewards"]) == len(self.locals["infos"]) == 32
        return self.num_timesteps < self.limit

    def _on_training_end(self):
        self.heard.append("end")


@pytest.mark.slow
def test_callbacks_hear_the_run_and_can_stop_it(tmp_path):
    first, saving = Counting(600), CheckpointCallback(16, str(tmp_path / "zips"))
    run = train(tiny(opponent="self", steps=1024), tmp_path / "run", False, [first, saving])
    assert first.heard == ["start", 256, 512, "end"] and Run(run.folder).steps == 512
    assert [file.name for file in (tmp_path / "zips").iterdir()] == ["rl_model_512_steps.zip"]
    assert resume(run.folder, False, callback=(second := Counting(10**6))).steps == 1024
    assert second.heard == ["start", 768, 1024, "end"]


@pytest.mark.slow
def test_a_run_meets_any_agents_logs_returns_and_keeps_snapshots(tmp_path):
    run = train(tiny(eval_against=("random", "greedy"), snapshots=True), tmp_path / "run", False)
    run = Run(run.folder)
    assert [(own.opponent, own.steps) for own in run.evaluations] == [
        ("random", 256),
        ("random", 512),
    ]
    assert len(run.evaluations_against("greedy")) == 2
    assert [make_agent(file, PAY_ME).policy.steps for file in run.snapshots] == [256, 512]
    logged = EventAccumulator(str(run.folder / "tensorboard")).Reload().Tags()["scalars"]
    assert {"rollout/ep_rew_mean", "against_random/win_rate"} <= set(logged)


@pytest.mark.slow
def test_weights_for_older_features_go_on_with_the_totals_and_play_as_before(tmp_path):
    run = train(tiny(RUMMY, init="champion-v0", learning_rate=1e-8), tmp_path / "run", False)
    old, new = (make_agent(name, RUMMY) for name in ("champion-v0", run.folder))
    assert [own.policy.architecture.feature_version for own in (old, new)] == [0, 1]
    seen = positions(RUMMY)
    assert new.evaluate(*seen)[0] == pytest.approx(old.evaluate(*seen)[0], abs=1e-3)
