"""`paynme rate` and its protocols."""

import importlib.metadata
import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from paynme_agents import arena, make_agent, rating, text_agent
from paynme_cli.main import main
from paynme_env import GAMES, GinRules, PayMeRules, rules_from_dict
from support.chat_server import last_legal, serving
from support.paths import ROOT, SAMPLES

every_protocol = pytest.mark.parametrize("name", rating.protocols())


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@every_protocol
def test_a_protocol_is_frozen(name):
    protocol, frozen = (
        rating.protocols()[name],
        json.loads((SAMPLES / "protocols.json").read_text()),
    )
    tables = [frozen[name], *frozen[name].get("later_tables", ())]
    assert protocol.sittings == tuple(
        (rules_from_dict(own["rules"]), own["deals"], own.get("name", "")) for own in tables
    )
    assert (list(protocol.opponents), protocol.seed) == (tables[0]["opponents"], tables[0]["seed"])


@pytest.mark.parametrize("game", GAMES)
def test_a_first_protocols_published_figures_are_its_leagues(game):
    protocol = rating.protocols()[name := f"{game}-1"]
    results = json.loads((ROOT / "benchmarks/results/strength.json").read_text())
    league = results[f"{protocol.rules.game} league"]
    names = [agent["name"] for agent in league["agents"]]
    assert (league["seed"], league["deals"]) == (protocol.seed, protocol.deals)
    assert names == ["random", *protocol.opponents]
    for pair in league["pairs"]:
        if pair["opponent"]:
            row = rating.published(name)[names[pair["agent"]]][names[pair["opponent"]]]
            assert (row["win_rate"], row["margin_ci"]) == (pair["ahead_rate"], pair["margin_ci"])


@pytest.mark.parametrize("game", GAMES)
def test_the_published_scores_are_those_that_were_measured(game):
    protocol = rating.protocols()[name := f"{game}-2"]
    results = json.loads((ROOT / "benchmarks/results/strength.json").read_text())
    assert rating.published_scores(game).keys() >= {"random", *protocol.opponents}
    for agent, own in rating.published_scores(game).items():
        entry, rows = results[f"{name} {agent}"], rating.published(game)[agent]
        assert own.items() < entry.items() and rows == entry["rows"]
        assert own["score"] == pytest.approx(
            100 * np.mean([r["ahead_rate"] for r in rows.values()])
        )
        assert {label: row["deals"] for label, row in rows.items()} == {
            pairing.label: pairing.sitting.deals for pairing in rating.pairings(protocol)
        }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "tables"), [("pay-me", [2, 4, 7]), ("rummy", [2, 4]), ("gin", [2, 2])]
)
def test_it_plays_the_first_deals_at_each_table_and_scores_them(game, tables, capsys):
    assert main(["rate", "expert", "--game", game, "--deals", "2", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    protocol, rows = rating.protocols()[f"{game}-2"], summary["opponents"]
    assert (
        summary["protocol"] == protocol.name and summary["deals"] == 2 < summary["protocol_deals"]
    )
    assert [(row["players"], row["opponent"], row["matches"]) for row in rows] == [
        (players, opponent, 2 * players) for players in tables for opponent in protocol.opponents
    ]
    low, high = summary["score_ci"]
    assert low < summary["score"] < high and None not in [row["adjusted_margin"] for row in rows]
    assert summary["score"] == pytest.approx(100 * np.mean([row["ahead_rate"] for row in rows]))
    assert [row["ahead_rate"] for row in rows[1::3]] == pytest.approx([0.5] * len(tables))
    rules = protocol.sittings[-1].rules
    seats = ["expert", *["greedy"] * (rules.players - 1)]
    longer = arena.play(seats, rules, 3, protocol.seed, luck=False)
    assert rows[-3]["margin"] == pytest.approx(longer.margins[:2, 0].mean())


def test_the_score_leads_the_tables():
    rated = rating.rate("random", "gin", 3, name="mine")
    blocks = str(rated).split("\n\n")
    assert f"mine{rated.score:.1f}".replace(" ", "") in blocks[1].replace(" ", "")
    assert "greedy (published)" in blocks[1] and rated.score.value == 0 < rated.score.high
    assert "3 of 1,000 deals" in blocks[2] and "Luck-adjusted margin" in blocks[3]


def test_no_table_plays_more_than_its_own_deals():
    def confirm(tables):
        planned.extend((table.rules.players, len(table.agents), table.deals) for table in tables)
        raise KeyError

    planned = []
    with pytest.raises(KeyError):
        rating.rate("greedy", "pay-me", 150, out="kept", confirm=confirm)
    assert planned[::3] == [(2, 2, 150), (4, 4, 150), (7, 7, 100)] and not Path("kept").exists()


def made_for_two(rules, seed):
    if rules.players > 2:
        raise ValueError("two only")
    return make_agent("greedy", rules)


def reads_for_two(rules, seed):
    return make_agent("greedy", PayMeRules())


@pytest.mark.slow
@pytest.mark.parametrize("agent", [made_for_two, reads_for_two])
def test_an_agent_for_two_is_sent_to_the_first_protocol(agent):
    with pytest.raises(ValueError, match=r"\(Pay Me, 4 players\).*--protocol pay-me-1"):
        rating.rate(agent, "pay-me-2", out="kept", on_fault="random")
    assert not Path("kept").exists()
    with pytest.warns(UserWarning, match="cannot play.*rated under pay-me-1"):
        assert rating.rate(agent, "pay-me", 1, out="kept").protocol.name == "pay-me-1"
    assert rating.rate(agent, "pay-me", 1, out="kept").protocol.name == "pay-me-1"


def test_a_fault_at_a_later_table_names_the_first_protocol_too():
    def mine(rules, seed):
        illegal = SimpleNamespace(act=lambda seen, mask: mask.argmin(axis=1))
        return make_agent("greedy", rules) if rules == GinRules() else illegal

    with pytest.raises(arena.AgentError, match=r"Classic Gin.*--protocol gin-1") as caught:
        rating.rate(mine, "gin", 1)
    assert caught.value.result is not None


def test_an_agent_that_can_play_no_table_gets_the_arenas_error():
    with pytest.raises(arena.AgentError, match="could not be made"):
        rating.rate(lambda rules, seed: 1 / 0, "gin", 1)


def test_the_table_has_versions_hashes_and_intervals():
    rated = rating.rate("champion-v0", "pay-me-1", 2)
    text, own = str(rated), rated.to_dict()["opponents"][0]
    for words in ("pay-me-1", "PARTIAL", own["paynme_version"], own["weights_sha256"], "% ["):
        assert words in text
    assert "expert-v0 (published)" in text and "Luck-adjusted margin" in text and "Score" in text


def test_a_folder_is_resumed_only_by_the_same_rating():
    first = rating.rate("greedy", "gin", 2, out="kept").to_dict()
    assert rating.rate("greedy", "gin", 2, out="kept").to_dict() == first
    for agent, deals, words in (("random", 2, "another agent"), ("greedy", 1, "number of deals")):
        with pytest.raises(ValueError, match=words):
            rating.rate(agent, "gin", deals, out="kept")
    assert "\nours " in str(rating.rate("greedy", "gin", 2, out="kept", name="ours"))


def scores(rated):
    return [result.margins.tolist() for result in rated.results]


def test_a_folder_of_version_1_is_shown_and_takes_more_deals():
    shutil.copytree(SAMPLES / "rating-v1", "kept")
    stored = json.loads(Path("kept/gin-1-greedy.json").read_text())["agents"][0]
    shown = rating.rate("random", "gin-1", 2, out="kept").to_dict()["opponents"][0]
    assert (shown["margin"], shown["paynme_version"]) == (stored["margin"], "0.2.0")
    more = rating.rate("random", "gin-1", 3, out="kept")
    assert scores(more) == scores(rating.rate("random", "gin-1", 3))
    assert arena.load("kept/gin-1-greedy.json").deals == 3


@pytest.mark.parametrize(
    ("sample", "name"), [("rating-v1", "gin-1"), ("rating-v1-tables", "gin-2")]
)
def test_a_folder_goes_on_under_the_protocol_that_began_it(sample, name):
    shutil.copytree(SAMPLES / sample, "kept")
    more = rating.rate("random", "gin", 3, out="kept")
    assert scores(more) == scores(rating.rate("random", name, 3)) and name in str(more)
    assert {path.name for path in Path("kept").iterdir()} == set(os.listdir(SAMPLES / sample))


def test_a_folder_with_two_protocols_needs_one_named():
    shutil.copytree(SAMPLES / "rating-v1", "kept")
    shutil.copytree(SAMPLES / "rating-v1-tables", "kept", dirs_exist_ok=True)
    with pytest.raises(ValueError, match="under gin-1 and gin-2"):
        rating.rate("random", "gin", 2, out="kept")
    assert rating.rate("random", "gin-2", 2, out="kept").protocol.name == "gin-2"


def test_a_file_of_rules_means_the_protocol_that_has_those_alone(capsys):
    Path("gin.toml").write_text('game = "gin"')
    assert main(["rate", "greedy", "--rules", "gin.toml", "--deals", "1"]) == 0
    assert "Protocol gin-1" in capsys.readouterr().out


def test_an_edited_agent_is_refused_the_folder_and_nothing_changes():
    plays = ["random"]

    def mine(rules, seed):
        return make_agent(plays[0], rules, seed)

    first = rating.rate(mine, "gin-1", 2, out="kept")
    assert scores(rating.rate(mine, "gin-1", 2, out="kept")) == scores(first)
    plays[0], before = "greedy", {path: path.read_text() for path in Path("kept").iterdir()}
    for deals in (2, 3):
        with pytest.raises(ValueError, match="stored matches now end otherwise"):
            rating.rate(mine, "gin-1", deals, out="kept")
    assert {path: path.read_text() for path in Path("kept").iterdir()} == before


@pytest.mark.slow
def test_more_deals_cost_a_model_only_the_new_ones_and_transcripts_name_the_opponent():
    prompts = []
    agent = text_agent(lambda prompt: prompts.append(prompt) or last_legal(prompt))
    for deals in (1, 2, 2, 1):
        rated = rating.rate(agent, "gin-1", deals, out="kept", transcripts="t.jsonl")
        assert rated.to_dict()["deals"] == deals
    lines = [json.loads(line) for line in Path("t.jsonl").read_text().splitlines()]
    places = {(*line["opponents"], line["deal"], line["seat"], line["move"]) for line in lines}
    assert lines[0]["rules"] == rated.protocol.rules.to_dict()
    assert len(places) == len(lines) == len(prompts)
    assert {place[0] for place in places} == set(rated.protocol.opponents)
    with pytest.raises(ValueError, match="nothing to transcribe"):
        rating.rate(agent, "gin-1", 2, out="kept", transcripts="other.jsonl")


@pytest.mark.slow
def test_a_language_models_matches_are_kept_unasked(monkeypatch, capsys):
    with serving(monkeypatch) as server:
        server.reply = lambda prompt: (401, {"message": "No"})
        for which in ("--protocol=gin-1", "--game=gin"):
            assert main(["rate", "llm=tiny", which, "--yes"]) == 2
    (folder,) = Path().iterdir()
    assert f"--out {folder}" in capsys.readouterr().err
    assert [path.name for path in folder.glob("*.json")] == ["gin-1-greedy.json"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"protocol": "bridge-1"}, "there are pay-me-1"),
        ({"deals": 10**6}, "deals must be from 1"),
        ({"seed": 3}, "takes no seed"),
    ],
)
def test_a_mistake_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        rating.rate("greedy", **options)


def test_the_citation_has_the_projects_version():
    assert (
        f"\nversion: {importlib.metadata.version('paynme')}\n"
        in (ROOT / "CITATION.cff").read_text()
    )
