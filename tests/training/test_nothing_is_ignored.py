"""What `paynme train` cannot heed, it refuses before a file is touched."""

import pytest
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import CallbackList, EveryNTimesteps

from paynme_cli.main import main
from paynme_env import GinRules, PayMeRules, RummyRules
from paynme_env.features import SolverFeatures
from paynme_training import Run, Settings, make_vec_env, resume, start, train
from paynme_training.start import check_heeded
from support.small import PAY_ME, tiny


@pytest.mark.parametrize(
    "words",
    [
        "--clone-share 0.5",
        "--also-share 0.5",
        "--pool-share 0.5",
        "--opponent self --pool-size 3",
        "--seeds 2 --pool-every 100",
        "--reward win --reward-scale 2",
        "--policy mlp --lookahead",
        "--game rummy --lookahead",
        "--policy mlp --feature-version 1",
        "--policy support.nets:Plain --width 8",
        "--init champion-v0 --width 7",
        "--init champion-v0 --policy mlp",
        "--init champion-v1 --feature-version 0",
    ],
)
def test_a_flag_without_effect_is_refused(words, tmp_path, capsys):
    assert main(["train", "--out", str(tmp_path), "--minutes", "0.001", *words.split()]) == 2
    assert "--" + words.rpartition("--")[2].split()[0] in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "file", "status"),
    [
        ("--rule target=60", "", 0),
        ("--game rummy --players 3", "", 0),
        ("--rules ours.toml", "target = 60", 0),
        ("--rules ours.toml", "players = 3", 2),
        ("--config ours.toml", "[rules]\nplayers = 3", 2),
        ("--rule target=70", "", 2),
        ("--players 2", "", 2),
    ],
)
def test_a_resumed_run_takes_only_its_own_rules(words, file, status, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(start, "carry_on", lambda folder, *_, **__: Run(folder))
    start.create(tiny(RummyRules(players=3, target=60)), tmp_path / "run")
    (tmp_path / "ours.toml").write_text(file)
    assert main(["train", "--resume", "run", *words.split()]) == status


@pytest.mark.parametrize("preset", PayMeRules.presets)
def test_a_preset_is_not_lost_under_a_runs_own_rules(preset):
    with pytest.raises(ValueError, match="keeps its game"):
        start.changed(tiny(PayMeRules()), {"game": preset})


def watching(features):
    env = make_vec_env(PAY_ME, 2, seed=0, features=features)
    return MaskableEvalCallback(env, n_eval_episodes=2, eval_freq=8, verbose=0)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Training and eval env")
def test_a_callback_must_show_the_networks_own_features(tmp_path):
    settings, own = tiny(lookahead=True), SolverFeatures(PAY_ME, True, version=1)
    without = watching(SolverFeatures(PAY_ME, version=1))
    nested = [CallbackList([EveryNTimesteps(1, without)])]
    for wrong in (without, nested, watching(True), watching(False)):
        with pytest.raises(ValueError, match=r"SolverFeatures\(rules, lookahead=True, version=1"):
            train(settings, tmp_path, False, wrong)
    assert not list(tmp_path.iterdir())
    train(settings, tmp_path, False, right := watching(own))
    assert right.last_mean_reward > -float("inf")
    with pytest.raises(ValueError, match="does not show what the network reads"):
        resume(tmp_path, False, callback=without, steps=768)


@pytest.mark.slow
@pytest.mark.parametrize("role", ["opponent", "clone"])
def test_a_run_does_not_go_on_with_an_agent_that_has_trained_since(role, tmp_path):
    other, mine = tmp_path / "other", tmp_path / "mine"
    steps = train(tiny(), other, False).steps
    train(tiny(**{role: str(other)}), mine, False)
    resume(other, False, steps=2 * steps)
    assert resume(mine, False).progress == 1
    with pytest.raises(ValueError, match="has other weights"):
        resume(mine, False, steps=100 * steps)


def test_the_plain_network_reads_what_a_plain_environment_shows():
    seen = make_vec_env(PAY_ME, 4, seed=0).reset()
    assert (tiny(policy="mlp")._architecture.build(PAY_ME).inputs(seen) == seen).all()


def test_a_bare_champion_to_start_from_is_the_newest():
    check_heeded(Settings(rules=GinRules(), init="champion"), ["init"])
    with pytest.raises(ValueError, match="cannot differ from that of --init champion, 2"):
        check_heeded(Settings(init="champion", feature_version=0), ["feature_version"])
