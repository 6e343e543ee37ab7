import dataclasses
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import paynme_agents
from paynme_agents import arena, make_agent
from paynme_env import GinRules, PayMeRules, RummyRules
from paynme_env.features import NEWEST
from support.positions import name_of
from support.small import every_game, positions

WITHOUT_EXTRAS = """
import sys
class Absent:
    def find_spec(self, name, *rest):
        if name in ("torch", "stable_baselines3", "sb3_contrib", "matplotlib"):
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Absent())
from paynme_cli.main import main
assert main(["arena", "champion", "random", "--deals", "2", "--rule", "rounds=1", "--no-luck"]) == 0
assert main(["train", "--out", "never"]) == 2
"""


@every_game
def test_it_plays_legally_at_every_table_size(rules):
    for players in range(2, 9 if rules.game == "pay-me" else 7):
        table = dataclasses.replace(rules, players=players)
        observations, masks = positions(table, "random", games=4)
        actions = make_agent("champion", table).act(observations, masks)
        assert masks[np.arange(len(masks)), actions].all()


@pytest.mark.parametrize("rules", [PayMeRules(3), RummyRules(), GinRules.classic()], ids=name_of)
def test_widened_to_more_units_and_newer_features_it_plays_as_before(rules):
    old = make_agent("champion-v1", rules).policy
    larger = dataclasses.replace(
        old.architecture, width=old.architecture.width + 24, feature_version=NEWEST
    )
    weights = larger.build(rules).widened(old.weights)
    new = dataclasses.replace(old, architecture=larger, weights=weights, features=None)
    seen = positions(rules, games=8)
    assert (new(rules).act(*seen) == old(rules).act(*seen)).all()
    for now, before in zip(new(rules).evaluate(*seen), old(rules).evaluate(*seen), strict=True):
        assert now == pytest.approx(before, abs=1e-5)
    assert weights["card_weight"][-24:].all()  # units that began at 0 could never learn


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "opponent", "deals", "margin"),
    [(PayMeRules(), "greedy", 250, 10), (RummyRules(), "expert-v0", 40, 150)],
)
def test_the_weights_still_mean_what_they_did(rules, opponent, deals, margin):
    """An agent that is only as good as the opponent, or a little better, would fail."""
    result = arena.play(["champion-v0", opponent], rules, deals, luck=False)
    assert result.to_dict()["agents"][0]["margin_ci"][0] > margin


@pytest.mark.slow
def test_it_plays_without_torch_and_training_names_its_extra(tmp_path):
    command = [sys.executable, "-c", WITHOUT_EXTRAS]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert 'pip install ".[train]"' in done.stderr and not list(tmp_path.iterdir())


def test_the_weights_take_under_five_megabytes():
    files = list(Path(paynme_agents.__file__).parent.glob("games/*/champion-*"))
    assert len(files) >= 2 and sum(file.stat().st_size for file in files) < 5_000_000
