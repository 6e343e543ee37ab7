import dataclasses
import json
import shutil

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from paynme_agents import arena, make_agent
from paynme_agents.trained import TrainedPolicy
from paynme_cli.main import main
from paynme_env import PayMeRules
from paynme_training import Run, resume, resume_seeds, train, train_seeds
from paynme_training.curves import Bar
from paynme_training.networks import Choices, module_of
from paynme_training.team import Team
from paynme_training.trainer import Worker
from support.paths import SAMPLES
from support.small import PAY_ME, RUMMY, every_game, flags, positions, same_arrays, tiny


def weights(folder):
    return TrainedPolicy.load(folder).weights


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    settings = tiny(opponent=("self", "random"), pool_every=256, pool_size=2, steps=1024)
    settings = dataclasses.replace(settings, pool_share=0.5, optimiser="adam", sure_share=1.0)
    return train(settings, tmp_path_factory.mktemp("runs") / "first", progress=False).folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


@pytest.mark.slow
def test_it_learns(tmp_path):
    rules = PayMeRules(rounds=(2,), max_turns=10)
    settings = tiny(rules, num_envs=256, steps=40_000, width=16, evaluations=1)
    train(settings, tmp_path / "run", progress=False)
    assert arena.play([tmp_path / "run", "random"], rules, 100, luck=False).wins[:, 0].mean() > 0.8


@pytest.mark.slow
@every_game
def test_cloning_imitates(rules, tmp_path):
    settings = tiny(
        rules, clone="greedy", clone_share=1.0, steps=8000, width=16, learning_rate=0.01
    )
    train(settings, tmp_path / "run", progress=False)
    seen = positions(rules)
    clone, teacher = (make_agent(name, rules).act(*seen) for name in (tmp_path / "run", "greedy"))
    assert (clone == teacher).mean() > 0.75


@pytest.mark.slow
@every_game
@pytest.mark.parametrize("policy", ["cards", "mlp"])
def test_a_seed_gives_the_same_weights_and_torch_the_same_actions(rules, policy, tmp_path):
    rules = dataclasses.replace(rules, players=3)
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        settings = tiny(
            rules,
            policy=policy,
            seed=seed,
            opponent="self",
            pool_share=0.5,
            pool_every=1,
            evaluations=1,
        )
        run = train(settings, tmp_path / name, progress=False)
    assert same_arrays(weights(tmp_path / "first"), weights(tmp_path / "again"))
    assert not same_arrays(weights(tmp_path / "first"), weights(tmp_path / "other"))

    observations, masks = positions(rules)
    inputs = settings._architecture.build(rules).inputs(observations)
    module = module_of(run.settings._architecture.build(rules), run._checkpoint.weights)
    given, allowed = torch.from_numpy(inputs), torch.from_numpy(masks)
    logits, _ = module.in_torch(given) if hasattr(module, "in_torch") else module(given, allowed)
    with_torch = Choices(logits, allowed).best().numpy()
    assert (make_agent(run.folder, rules).act(observations, masks) == with_torch).all()


def test_the_folder_holds_settings_versions_logs_and_weights(finished):
    run = Run(finished)
    assert run.steps == 1024 and run.progress == 1 and len(run.evaluations) == 2
    assert run.settings.opponent == ("self", "random") and "torch" in run.versions
    assert (finished / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    log = EventAccumulator(str(finished / "tensorboard")).Reload()
    assert [event.step for event in log.Scalars("against_greedy/margin")] == [512, 1024]
    best = max(run.evaluations, key=lambda evaluation: evaluation.margin)
    assert TrainedPolicy.load(finished / "best.safetensors").steps == best.steps


def test_resuming_goes_on_with_the_optimiser_the_pool_and_the_count(folder):
    before = Run(folder)._checkpoint
    trainer = Worker(Run(folder), Team())
    assert same_arrays(trainer.ppo.optimiser_state(), before.optimiser)
    assert len(before.pool) == 2 and len(trainer._opponents()[0]) == 4

    after = resume(folder, progress=False, steps=1280)._checkpoint
    assert after.steps == 1280 and after.evaluations[:2] == before.evaluations
    assert same_arrays(after.pool[0], before.pool[1])
    assert after.optimiser["card_weight.step"] > before.optimiser["card_weight.step"] > 0
    assert resume(folder, progress=False).steps == Run(folder).settings.steps == 1280


def test_a_best_response_starts_from_the_agents_own_network(finished, tmp_path):
    settings = tiny(init=finished, opponent=finished, width=99, learning_rate=1e-8)
    run = train(settings, tmp_path / "run", progress=False)
    assert run.settings.width == 8
    assert weights(run.folder)["card_weight"] == pytest.approx(
        weights(finished)["card_weight"], abs=1e-5
    )


def test_a_run_is_never_overwritten_or_changed_in_kind(folder):
    before = weights(folder)
    with pytest.raises(ValueError, match="exists already"):
        train(tiny(), folder)
    for change in (
        {"width": 9},
        {"players": 3},
        {"opponent": "greedy"},
        {"rules": {"ace_high": True}},
    ):
        with pytest.raises(ValueError, match="keeps its"):
            resume(folder, **change)
    assert same_arrays(weights(folder), before)


@pytest.mark.parametrize(
    "change",
    [{"opponent": "nobody"}, {"clone": "nobody"}, {"init": "greedy"}, {"device": "abacus"}],
)
def test_a_run_that_cannot_start_leaves_no_folder(change, tmp_path):
    with pytest.raises(ValueError, match=next(iter(change.values()))):
        train(tiny(**change), tmp_path / "run")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_code_that_a_folder_names_runs_only_if_named_again(tmp_path):
    opponent = "paynme_agents.random:RandomAgent"
    train(tiny(opponent=opponent), tmp_path / "run", progress=False)
    with pytest.raises(ValueError, match="name it again"):
        resume(tmp_path / "run", steps=768)
    assert resume(tmp_path / "run", False, steps=768, opponent=opponent).steps == 768


@pytest.mark.parametrize("name", ["run.json", "checkpoint.safetensors", "latest.safetensors"])
@pytest.mark.parametrize("damage", ["cut", "empty", "missing", "newer", "flipped"])
def test_a_damaged_file_is_named(folder, name, damage):
    data = (folder / name).read_bytes()
    newer = data.replace(b'version": 1', b'version": 7').replace(b'version\\": 1', b'version\\": 7')
    flipped = data[:-1] + bytes([data[-1] ^ 1])
    (folder / name).write_bytes(
        {"cut": data[:-9], "newer": newer, "flipped": flipped}.get(damage, b"")
    )
    if damage == "missing":
        (folder / name).unlink()
    with pytest.raises(ValueError, match=name):
        make_agent(folder, PAY_ME) if name.startswith("latest") else resume(folder)


def test_an_agent_plays_only_the_rules_that_it_can(finished, tmp_path):
    eight = PayMeRules(players=8, ace_high=True)
    observations, masks = positions(eight, steps=10)
    assert masks[np.arange(len(masks)), make_agent(finished, eight).act(observations, masks)].all()
    with pytest.raises(ValueError, match="trained at Pay Me, not Rummy"):
        make_agent(finished, RUMMY)
    train(tiny(policy="mlp"), tmp_path / "plain", progress=False)
    with pytest.raises(ValueError, match="2 players only, not 8"):
        make_agent(tmp_path / "plain", eight)


@pytest.mark.slow
def test_seeds_give_a_mean_and_the_same_weights_in_any_process(tmp_path):
    result = train_seeds(tiny(seed=4, evaluations=1), tmp_path / "many", 2, jobs=2, progress=False)
    margins = [run.evaluations[-1].margin for run in result.runs]
    assert result.margin == pytest.approx(np.mean(margins))
    deals = np.mean([np.ptp(run.evaluations[-1].margin_ci) / 2 for run in result.runs])
    reach = np.hypot(12.706 * np.ptp(margins) / 2, deals)
    assert np.ptp(result.margin_ci) / 2 == pytest.approx(reach, 1e-3)
    train(tiny(seed=5, evaluations=1), tmp_path / "one", progress=False)
    assert same_arrays(weights(tmp_path / "one"), weights(tmp_path / "many/seed-5"))
    longer = resume_seeds(tmp_path / "many", progress=False, steps=768)
    assert [run.steps for run in longer.runs] == [768, 768]


@pytest.mark.slow
def test_format_version_1_still_opens_plays_and_resumes(tmp_path):
    folder = shutil.copytree(SAMPLES / "seeds-v1", tmp_path / "seeds")
    expected = json.loads((SAMPLES / "seeds-v1-actions.json").read_text())
    assert (
        make_agent(folder / "seed-0", PAY_ME).act(*positions(PAY_ME, steps=10)).tolist() == expected
    )
    assert Run(folder / "seed-0").steps == 512 and len(Run(folder / "seed-0")._checkpoint.pool) == 1
    stored = Run(folder / "seed-0").settings
    assert (stored.feature_version, stored.pool_share, stored.optimiser) == (0, 1, "adam")
    assert [run.steps for run in resume_seeds(folder, progress=False, steps=768).runs] == [768] * 2


def test_flags_override_the_file(tmp_path, capsys):
    (tmp_path / "run.toml").write_text("width = 4\nepochs = 1\n[rules]\nace_high = true\n")
    command = ["train", "--out", str(tmp_path / "run"), "--config", str(tmp_path / "run.toml")]
    assert main([*command, *flags(), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["steps"] == 512
    assert Run(tmp_path / "run").settings == tiny(
        dataclasses.replace(PAY_ME, ace_high=True), epochs=1
    )
    assert main([*command, *flags()]) == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_a_pipe_gets_a_plain_line_now_and_then(capsys):
    with Bar(total=100, desc="training", mininterval=0, miniters=0) as bar:
        bar._time = lambda: bar.start_t + bar.n + 0.5  # an update takes a second
        for _ in range(40):
            bar.update()
    shown = capsys.readouterr().err
    assert "\r" not in shown and shown.isascii()
    assert [line.split("|")[0].split()[-1] for line in shown.splitlines()] == ["0%", "15%", "30%"]


@pytest.mark.slow
def test_a_floor_keeps_the_bonus_to_the_end(tmp_path):
    def weights(name, **settings):
        return train(tiny(**settings), tmp_path / name, False)._checkpoint.weights["card_bias"]

    assert (weights("falls") != weights("kept", bonus_floor=1)).any()
    assert (weights("none", entropy=0) == weights("none kept", entropy=0, bonus_floor=1)).all()
