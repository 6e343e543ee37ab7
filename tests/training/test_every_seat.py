"""What a run can be given: teachers, further rules, callbacks and agents to meet."""

import dataclasses

import numpy as np
import pytest
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from paynme_agents import make_agent
from paynme_training import Run, resume, train
from paynme_training.tables import Tables
from support.small import PAY_ME, RUMMY, positions, tiny


def test_readers_teach_and_oppose_in_a_run(tmp_path):
    name = "support.readers:Reader"
    run = train(tiny(clone=name, opponent=(name, "self")), tmp_path / "run", progress=False)
    assert run.progress == 1


@pytest.mark.slow
def test_further_rules_get_their_share_of_the_matches(tmp_path):
    settings = tiny(opponent="self", reward="match", also=["players=5", "players=3 ace-high=yes"])
    tables = Tables(settings).envs
    assert [(own.rules.players, own.num_envs) for own in tables] == [(2, 24), (5, 4), (3, 4)]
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


@pytest.mark.slow
def test_self_play_in_rummy_begins_without_melds_and_doubt_keeps_moves_in_play(tmp_path):
    melds, legal = np.array(RUMMY.verbs)[RUMMY.action_verbs] == "meld", []

    def note(local, _):
        legal.append(bool(local["action_masks"][:, melds].any()))
        return True

    settings = tiny(RUMMY, opponent="self", steps=2560, learning_rate=0.03, entropy=0, doubt=0)
    runs = [train(settings, tmp_path / "sure", False, note)]
    assert not any(legal[:16]) and any(legal[16:])
    assert tiny(RUMMY, opponent="self", init="champion").hold_steps == tiny().hold_steps == 0

    runs.append(train(dataclasses.replace(settings, doubt=1), tmp_path / "doubting", False))
    seen = positions(RUMMY)
    sure, doubting = (
        make_agent(run.folder, RUMMY).evaluate(*seen)[0][seen[1] != 0] for run in runs
    )
    assert np.log(doubting).mean() > np.log(sure).mean()
