"""Versions of agents, and what stored files say of who played."""

import dataclasses
import importlib.metadata
import json
import os
import shutil
from pathlib import Path

import pytest
import safetensors.numpy

from paynme_agents import arena, make_agent
from paynme_agents._core.luck import weights_of
from paynme_agents._core.profile import PROFILES
from paynme_agents.expert import ExpertAgent
from paynme_agents.registry import identify, resolve
from paynme_agents.search import SearchAgent
from paynme_agents.session import Session
from paynme_agents.trained import TrainedPolicy, champion
from paynme_env import Game, PayMeRules, records
from paynme_env.records import Identity
from paynme_training import Run, Settings
from paynme_training.start import create
from support.paths import SAMPLES
from support.positions import every_game, pickled
from support.tables import play_matches

QUICK = PayMeRules(rounds=(1,))
VERSION = importlib.metadata.version("paynme")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def newer_expert(monkeypatch):
    """As when a later release adds a version. It plays as `greedy` does."""

    def release():
        profile = PROFILES["pay-me"]
        newer = dataclasses.replace(profile.experts[0], policy=profile.greedy)
        later = dataclasses.replace(profile, experts=(*profile.experts, newer))
        monkeypatch.setitem(PROFILES, "pay-me", later)
        return f"expert-v{len(profile.experts)}"

    return release


def run_folder(name, seed=0):
    shutil.copytree(SAMPLES / f"seeds-v1/seed-{seed}", name, dirs_exist_ok=True)
    return TrainedPolicy.load(name)


def unfinished(agents, rules, change=lambda stored: None):
    """The whole result, and a file that holds its first block."""
    whole = arena.play(agents, rules, 110, luck=False, out="run.json")
    stored = json.loads(Path("run.json").read_text())
    del stored["blocks"][1:]
    change(stored)
    Path("run.json").write_text(json.dumps(stored))
    return whole


def test_results_and_records_say_exactly_who_played():
    result = arena.play(["champion-v0", "Greedy"], QUICK, 1, luck=False, record="all.jsonl")
    weights = champion(QUICK, version=0).policy.weights_sha256
    expected = {
        "champion-v0": Identity("champion-v0", VERSION, weights),
        "Greedy": Identity("greedy", VERSION),
    }
    for row in result.to_dict()["agents"]:
        assert row.items() >= vars(expected[row["name"]]).items()
    for record in records.read("all.jsonl"):
        assert record.agents == tuple(expected[name] for name in record.players)
    assert weights in result.to_csv() and len(weights) == 64


def test_a_bare_name_is_the_newest_and_the_output_says_which(newer_expert):
    newest = newer_expert()
    result = arena.play(["expert", "greedy"], QUICK, 30, luck=False)
    assert not result.margins.any() and newest in str(result) and result.names[0] == "expert"
    assert not arena.play([ExpertAgent, "greedy"], QUICK, 30, luck=False).margins.any()
    assert arena.play(["expert-v0", "greedy"], QUICK, 30, luck=False).margins.any()
    with pytest.raises(ValueError, match="Pay Me has no expert-v7; it has expert-v0, expert-v1"):
        make_agent("expert-v7", QUICK)


def test_a_resumed_run_keeps_the_version_that_began_it(newer_expert):
    whole = unfinished(["expert", "greedy"], QUICK)
    newer_expert()
    assert arena.resume("run.json", ["expert"]).margins.tolist() == whole.margins.tolist()


def test_a_bare_name_in_a_file_of_the_first_release_is_v0(newer_expert):
    def as_released(stored):
        stored["sources"][0] = "expert"
        stored["agents"] = [{"name": name} for name in stored["sources"]]

    whole = unfinished(["expert-v0", "greedy"], QUICK, as_released)
    newer_expert()
    resumed = arena.resume("run.json")
    assert resumed.margins.tolist() == whole.margins.tolist() and "expert-v0" in str(resumed)


def test_a_run_folder_that_has_trained_since_is_refused():
    rules = run_folder("mine").rules
    whole = unfinished(["mine", "greedy"], rules)
    before = Path("run.json").read_bytes()
    run_folder("mine", seed=1)
    for again in ([], ["mine"]):
        with pytest.raises(ValueError, match="the weights of 'mine' have changed"):
            arena.resume("run.json", again)
    assert Path("run.json").read_bytes() == before
    run_folder("mine")
    assert arena.resume("run.json").margins.tolist() == whole.margins.tolist()


@pytest.mark.parametrize("name", ["champion", "expert-v0", "greedy"])
def test_a_run_folder_with_a_built_in_name_is_not_passed_over_silently(name):
    policy = run_folder(name)
    with pytest.warns(UserWarning, match=f"built-in agent.*write .{os.sep}{name}"):
        make_agent(name, policy.rules)
    assert make_agent(f"./{name}", policy.rules).policy.weights_sha256 == policy.weights_sha256
    whole = unfinished([Path(name), "random"], policy.rules)
    assert arena.resume("run.json").margins.tolist() == whole.margins.tolist()


def rewritten(path, change):
    with safetensors.safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["paynme"])
    change(header)
    arrays = safetensors.numpy.load_file(path)
    safetensors.numpy.save_file(arrays, path, {"paynme": json.dumps(header)})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda header: header.pop("sha256"), "no checksum"),
        (lambda header: header.update(sha256=None), "not those that were saved"),
        (lambda header: header.update(features="solver-v9"), "fitted to the features 'solver-v9'"),
    ],
)
def test_weights_need_their_checksum_and_their_own_features(change, words, tmp_path):
    champion(QUICK).policy.save("mine.safetensors")
    profile = dataclasses.replace(PROFILES["pay-me"], folder=tmp_path)
    shutil.copy(PROFILES["pay-me"].folder / "luck.safetensors", tmp_path)
    loaders = {
        "mine.safetensors": lambda: TrainedPolicy.load("mine.safetensors"),
        "luck.safetensors": lambda: weights_of(profile),
    }
    for path, load in loaders.items():
        rewritten(path, change)
        with pytest.raises(ValueError, match=words):
            load()


def test_a_saved_match_keeps_its_opponents_version(newer_expert):
    old = Game(QUICK, 0).record(["you", "expert"])  # as the first release saved it
    saved = Session(old).record
    newest = newer_expert()
    assert Session(old).record.agents == (None, Identity(newest, VERSION))
    assert Session.resume(old).record.agents[1].full_name == "expert-v0"
    assert Session.resume(saved, opponents=["expert"]).record.agents == saved.agents
    assert Session.resume(saved, opponents=["greedy"]).record.agents[1].full_name == "greedy"


def test_a_run_keeps_its_opponents_version(newer_expert):
    settings = Settings(rules=QUICK, opponent=("expert",), init="champion-v0")
    create(settings, Path("mine"))
    before = Run("mine").agents
    assert before["champion-v0"].weights_sha256 == champion(QUICK, version=0).policy.weights_sha256
    newer_expert()
    assert identify(Run("mine")._factory("expert"), QUICK) == before["expert"]


@every_game
def test_the_classes_are_the_agents_of_their_names(rules):
    for name, kind in (("champion", champion), ("search", SearchAgent)):
        assert kind(rules).weights_sha256 == make_agent(name, rules).weights_sha256
    own, named = ExpertAgent(rules), make_agent("expert", rules)
    for step in play_matches(rules, named, matches=8):
        position = step.observation, step.action_mask
        assert own.act(*position).tolist() == named.act(*position).tolist()


def test_a_name_is_always_the_same_factory():
    """A second factory would be seated as a second agent, and so change what a seed deals."""
    assert resolve("expert") is resolve(" Expert") is pickled(resolve("expert"))
