"""The result file, the CSV, the table and the plot."""

import csv
import io
import json
from pathlib import Path

import pytest

from paynme_agents import arena
from paynme_env import PayMeRules
from support.entrants import QUICK
from support.paths import SAMPLES

SAMPLE = SAMPLES / "arena-v1.json"
AWKWARD = ["=1+1", "\x1b[2Jclear\nline", r"$\notacommand$ 牌"]


def close(found, expected):
    if isinstance(expected, dict):
        return all(close(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(close, found, expected))
    return found == (pytest.approx(expected, abs=1e-3) if isinstance(expected, float) else expected)


def test_the_sample_file_loads_and_gives_the_figures_stored_in_it():
    stored = json.loads(SAMPLE.read_text())
    del stored["blocks"]
    for agent in stored["agents"]:
        del agent["rating_ci"]  # the sample's are too narrow; intervals are worked out anew
    assert close(arena.load(SAMPLE).to_dict(), stored)


def test_the_sample_files_seed_still_plays_its_matches():
    sample = arena.load(SAMPLE)
    again = arena.tournament(sample.names, sample.rules, sample.deals, sample.to_dict()["seed"])
    assert again.margins.tolist() == sample.margins.tolist()


def test_the_sample_csv():
    def cells(text):
        head, *rows = csv.reader(io.StringIO(text))
        kept = [i for i, name in enumerate(head) if name not in ("rating_low", "rating_high")]
        return [head, *([float(row[i]) if "." in row[i] else row[i] for i in kept] for row in rows)]

    expected = cells((SAMPLES / "arena-v1.csv").read_text())
    assert close(cells(arena.load(SAMPLE).to_csv()), expected)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_loads(encoding):
    text = json.dumps(json.loads(SAMPLE.read_text()), indent=2, sort_keys=True)
    Path("again.json").write_text(text, encoding, newline="\r\n")
    assert arena.load("again.json").to_dict() == arena.load(SAMPLE).to_dict()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda file: file.update(format="other"), "not an arena result"),
        (lambda file: file.update(version=2), "version 2; this paynme reads 1"),
        (lambda file: file.pop("blocks"), "figures but no matches"),
        (lambda file: file.pop("seed"), "missing required field `seed`"),
        (lambda file: file.update(rules={"game": "chess"}), "game must be"),
        (lambda file: file.update(agents=[1, 2, 3]), r"Expected `object`.*agents\[0\]"),
        (lambda file: file["agents"][1].pop("name"), "missing required field `name`"),
        (lambda file: file.update(sources=[None] * 3), "Expected `str`.*sources"),
        (lambda file: file.update(planned_deals=10**30), "deals must be"),
        (lambda file: file["tables"].reverse(), '"tables" are not'),
        (lambda file: file["blocks"].append(file["blocks"][0]), "has 4 blocks"),
        (lambda file: file["blocks"][1]["scores"].pop(), 'block 1: "scores" must be'),
        (lambda file: file["blocks"][1]["scores"][0].pop(), 'block 1: "scores" must be'),
        (
            lambda file: file["blocks"][0].update(moves=[10**30, 1]),
            r"Expected `int` <=.*moves\[0\]",
        ),
        (
            lambda file: file["blocks"][0].update(seconds=[float("nan"), 1]),
            "Expected `float` >=.*seconds",
        ),
        (lambda file: file["blocks"][0].update(luck=None), '"luck" must be a list'),
    ],
)
def test_a_damaged_file_is_refused(change, words):
    stored = json.loads(SAMPLE.read_text())
    change(stored)
    Path("bad.json").write_text(json.dumps(stored))
    with pytest.raises(ValueError, match=rf"bad\.json .*{words}"):
        arena.load("bad.json")


@pytest.mark.parametrize("data", [b"", b"[" * 100_000, b"\xff\xfe\xfd", b"[]", b'{"format": "pay'])
def test_what_is_no_result_is_refused(data):
    Path("bad.json").write_bytes(data)
    with pytest.raises(ValueError, match="not an arena result"):
        arena.load("bad.json")


def test_names_stay_text():
    result = arena.tournament(["greedy", "random", "random"], QUICK, 3, names=AWKWARD)
    assert "?[2Jclear?line" in str(result)
    assert next(csv.DictReader(io.StringIO(result.to_csv())))["agent"] == "'=1+1"
    result.save("names.json")
    assert list(arena.load("names.json").names) == AWKWARD
    result.plot("names.png")
    assert Path("names.png").read_bytes().startswith(b"\x89PNG")


def test_the_table_gives_the_settings_and_tells_namesakes_apart():
    text = str(arena.play(["greedy", "greedy"], PayMeRules(rounds=(1,), ace_high=True), 2, seed=9))
    assert text.startswith(
        "Pay Me, 2 players, rounds=[1], ace_high=True: 2 duplicate deals, seed 9"
    )
    assert "greedy #1" in text
    assert "greedy #2" in text
