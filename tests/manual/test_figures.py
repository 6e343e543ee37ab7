"""Every figure in the manual comes from a file in benchmarks/results."""

import json
import re

import pytest

import write_tables
from paynme_agents.registry import identify
from paynme_env import GAMES, rules_from_dict
from support.paths import ROOT

every_page = pytest.mark.parametrize("page", write_tables.PAGES, ids=lambda page: page.name)
RATE_WITH_AN_INTERVAL = re.compile(r"\d% \([\d.]+–[\d.]+\)")


@pytest.mark.slow
@every_page
def test_no_table_is_stale(page):
    text = page.read_text(encoding="utf-8")
    assert write_tables.up_to_date(text) == text, "run python tools/write_tables.py"


@every_page
def test_no_win_rate_is_copied_by_hand(page):
    assert not RATE_WITH_AN_INTERVAL.search(write_tables._PLACE.sub("", page.read_text("utf-8")))


def test_a_changed_figure_is_found():
    text = (ROOT / "docs/leaderboard.md").read_text(encoding="utf-8")
    changed = RATE_WITH_AN_INTERVAL.sub("1% (0.0–2.0)", text, count=1)
    assert changed != text == write_tables.up_to_date(changed)


def test_the_champions_that_were_measured_are_those_that_ship():
    for name in ("self_play", "strength"):
        for key, entry in json.loads(
            (ROOT / f"benchmarks/results/{name}.json").read_text()
        ).items():
            agent = entry.get("agent", "champion-v1")
            if re.fullmatch(r"(champion|search)-v\d+", agent) and "weights_sha256" in entry:
                game = entry.get("game") or key.removeprefix("exploit ").split()[0]
                rules = rules_from_dict({"game": game})
                assert entry["weights_sha256"] == identify(agent, rules).weights_sha256, key


def test_the_searches_and_the_blunders_are_those_of_the_weights_that_ship():
    for name in ("search_gain", "blunders"):
        entries = json.loads((ROOT / f"benchmarks/results/{name}.json").read_text())
        for key, entry in entries.items():
            rules = GAMES[key.split()[0].removesuffix("-classic")]()
            champion = identify(entry.get("champion", entry["agent"]), rules)
            assert entry["weights_sha256"] == champion.weights_sha256, key


def test_the_leagues_were_played_by_the_agents_that_ship():
    for entry in json.loads((ROOT / "benchmarks/results/strength.json").read_text()).values():
        for agent in entry.get("agents", ()):
            now = identify(agent["name"], rules_from_dict(entry["rules"]))
            assert (now.full_name, now.weights_sha256) == (agent["name"], agent["weights_sha256"])
