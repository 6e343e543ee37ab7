"""`paynme rate` and its protocols."""

import importlib.metadata
import json
import shutil
from pathlib import Path

import pytest

from paynme_agents import arena, make_agent, rating, text_agent
from paynme_cli.main import main
from paynme_env import GAMES, rules_from_dict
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


@every_protocol
def test_the_published_figures_are_the_leaderboards(name):
    protocol = rating.protocols()[name]
    results = json.loads((ROOT / "benchmarks/results/strength.json").read_text())
    league = results[f"{protocol.rules.game} league"]
    names = [agent["name"] for agent in league["agents"]]
    assert (league["seed"], league["deals"]) == (protocol.seed, protocol.deals)
    assert names == ["random", *protocol.opponents]
    for pair in league["pairs"]:
        if pair["opponent"]:
            row = rating.published(name)[names[pair["agent"]]][names[pair["opponent"]]]
            assert (row["win_rate"], row["margin_ci"]) == (pair["ahead_rate"], pair["margin_ci"])


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
def test_it_plays_the_first_deals_of_the_protocol_and_says_so(game, capsys):
    assert main(["rate", "expert", "--game", game, "--deals", "3", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    protocol = rating.protocols()[summary["protocol"]]
    assert protocol.rules == GAMES[game]() and summary["deals"] == 3 < summary["protocol_deals"]
    assert [row["opponent"] for row in summary["opponents"]] == list(protocol.opponents)
    longer = arena.play(["expert", "greedy"], protocol.rules, 5, protocol.seed, luck=False)
    assert summary["opponents"][0]["margin"] == pytest.approx(longer.margins[:3, 0].mean())


def test_the_table_has_versions_hashes_and_intervals():
    rated = rating.rate("champion-v0", "pay-me-1", 2)
    text, own = str(rated), rated.to_dict()["opponents"][0]
    for words in ("pay-me-1", "PARTIAL", own["paynme_version"], own["weights_sha256"], "% ["):
        assert words in text
    assert "expert-v0 (published)" in text


def test_a_folder_is_resumed_only_by_the_same_rating():
    first = rating.rate("greedy", deals=2, out="kept").to_dict()
    assert rating.rate("greedy", deals=2, out="kept").to_dict() == first
    for agent, deals, words in (("random", 2, "another agent"), ("greedy", 1, "number of deals")):
        with pytest.raises(ValueError, match=words):
            rating.rate(agent, deals=deals, out="kept")
    assert "\nours " in str(rating.rate("greedy", deals=2, out="kept", name="ours"))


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
    assert len(places) == len(lines) == len(prompts)
    assert {place[0] for place in places} == set(rated.protocol.opponents)
    with pytest.raises(ValueError, match="nothing to transcribe"):
        rating.rate(agent, "gin-1", 2, out="kept", transcripts="other.jsonl")


@pytest.mark.slow
def test_a_language_models_matches_are_kept_unasked(monkeypatch, capsys):
    with serving(monkeypatch) as server:
        server.reply = lambda prompt: (401, {"message": "No"})
        assert main(["rate", "llm=tiny", "--yes"]) == main(["rate", "llm=tiny", "--yes"]) == 2
    (folder,) = Path().iterdir()
    assert f"--out {folder}" in capsys.readouterr().err and list(folder.glob("*.json"))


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
