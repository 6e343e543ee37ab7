import dataclasses
from pathlib import Path

import numpy as np
import pytest

from paynme_env import PayMeRules, RummyRules, rules_from_dict, rules_from_file
from paynme_env._registry import option_values
from paynme_training import Settings
from support.small import RUMMY

TOML = 'game = "rummy"\nopponent = ["self", "greedy"]\nsteps = 1e6\n\n[rules]\ntarget = 200\n'


def test_defaults_are_tuned_for_each_game_and_survive_a_round_trip():
    pay_me, rummy = Settings(), Settings(rules=RUMMY, opponent="Self", minutes=1)
    assert pay_me.reward_scale != rummy.reward_scale
    assert pay_me.steps and rummy.steps is None and rummy.opponent == ("self",)
    assert Settings.from_dict(rummy.to_dict()) == rummy


@pytest.mark.parametrize(
    "saved",
    [
        TOML.encode(),
        TOML.replace("\n", "\r\n").encode("utf-8-sig"),
        TOML.replace("\n", "\r").encode(),
        TOML.upper().replace("GREEDY", "greedy").encode(),
    ],
)
def test_a_file_is_read_however_it_was_saved(saved, tmp_path):
    (tmp_path / "run.toml").write_bytes(saved)
    expected = Settings(rules=RummyRules(target=200), opponent=("self", "greedy"), steps=10**6)
    assert Settings.from_file(tmp_path / "run.toml") == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"learning_rat": 1}, "'learning_rat': did you mean learning_rate"),
        ({"ace_high": True}, r"'ace_high'.*\[rules\]"),
        ({"rules": {"target": 5}}, "no option 'target'"),
        ({"rules": 5}, "rules must be a table"),
        ({"steps": "many"}, "steps cannot be 'many': Expected `int`"),
        ({"steps": 1.5}, "steps cannot be 1.5: Expected `int`"),
        ({"steps": 1, "STEPS": 2}, "twice"),
        ({"gamma": float("nan")}, "gamma cannot be nan"),
        ({"epochs": 101}, "epochs cannot be 101: .* <= 100"),
        ({"width": True}, "width cannot be True"),
        ({"seed": 2**63}, "seed cannot be"),
        ({"init": " "}, "init cannot be"),
        ({"entropy": True}, "entropy cannot be True"),
        ({"lookahead": "yes"}, "lookahead cannot be 'yes': Expected `bool`"),
        ({"opponent": []}, "opponent cannot be .*length >= 1"),
        ({"policy": "cnn"}, "policy must be one of"),
        ({"reward": "glory"}, "reward must be one of"),
        ({"num_envs": 2**16, "rollout_steps": 2**16}, "at most"),
    ],
)
def test_a_wrong_setting_is_named(given, message):
    with pytest.raises(ValueError, match=message):
        Settings.from_dict(given)


def test_numpys_values_and_paths_are_taken_as_plain_ones():
    given = Settings(seed=np.int64(3), gamma=np.float32(0.5), snapshots=np.True_, init=Path("a"))
    plain = Settings(seed=3, gamma=0.5, snapshots=True, init="a")
    assert repr(given) == repr(plain)


def test_a_file_that_is_not_toml_gives_its_line(tmp_path):
    (tmp_path / "run.toml").write_text("steps = 5\nwidth: 3\n")
    with pytest.raises(ValueError, match=r"run\.toml.*line 2"):
        Settings.from_file(tmp_path / "run.toml")


def test_the_reference_lists_every_setting():
    assert all(f"    {field.name}: " in Settings.__doc__ for field in dataclasses.fields(Settings))


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        ('wild_cost = "none"', PayMeRules(wild_cost=None)),
        ('Ace-High = "Yes"', PayMeRules(ace_high=True)),
        ('rounds = "9, 10, 11"', PayMeRules(rounds=(9, 10, 11))),
        ("rounds = 9", PayMeRules(rounds=(9,))),
        ('players = "3"', PayMeRules(players=3)),
        ('game = "Rummy"', RummyRules()),
    ],
)
def test_a_rule_means_the_same_wherever_it_is_written(line, rules, tmp_path):
    file = tmp_path / "ours.toml"
    file.write_text(f"[rules]\n{line}\n")
    assert Settings.from_file(file).rules == rules_from_file(file) == rules
    typed = option_values("--rule", [line.replace('"', "")])
    assert rules_from_dict({"game": "pay-me"} | typed) == rules


@pytest.mark.parametrize("read", [Settings.from_file, rules_from_file])
def test_a_rule_that_a_file_gives_twice_is_refused(read, tmp_path):
    (tmp_path / "ours.toml").write_text("players = 3\n[rules]\nplayers = 4\n")
    with pytest.raises(ValueError, match=r"ours\.toml.*'players' twice"):
        read(tmp_path / "ours.toml")
