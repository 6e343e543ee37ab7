"""`--rules FILE`, and `paynme rules`."""

import json

import pytest

from paynme_cli.main import COMMANDS, main
from paynme_env import PayMeRules, RummyRules, records, rules_from_file
from paynme_training import Run
from support.browser import played
from support.small import flags

TOML = (
    'game = "three-thirteen"\nplayers = 3\nwild_twos = true\nwild_cost = "none"\nrounds = [1, 2]\n'
)
OURS = PayMeRules.three_thirteen(3, wild_twos=True, rounds=(1, 2))


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ours.toml").write_text(TOML)
    return tmp_path / "ours.toml"


@pytest.mark.parametrize(
    "saved",
    [
        TOML.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        ("[rules]\n" + TOML).encode(),
        TOML.replace("wild_twos = true", '"Wild Twos"="Yes"').replace("e-t", "e T").encode(),
        TOML.replace("wild_", "Wild-").replace("[1, 2]", '"1, 2"').encode(),
    ],
)
def test_a_file_is_read_however_it_was_saved(saved, file):
    file.write_bytes(saved)
    assert rules_from_file(file) == OURS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("wild_two = false", "did you mean wild_twos?"),
        ("gmae = 'rummy'", "did you mean game?"),
        ("decks = 1\nDecks = 2", "gives 'decks' twice"),
        ("decks: 2", "line 1"),
        ("costs = [1, 2]", "13 numbers"),
        ("rounds = 1-3", 'in quotes, as in "1-3"'),
        ('rounds = "9-12"', "from 1 to 11, not 12"),
        ('rounds = "1-2-3"', "must list"),
    ],
)
def test_a_mistake_gets_one_line(text, cause, file, capsys):
    file.write_text(text)
    assert main(["rules", "--rules", str(file)]) == 2
    assert cause in (error := capsys.readouterr().err) and error.count("\n") == 1


@pytest.mark.parametrize(
    ("typed", "rounds"),
    [
        *((typed, [1, 2, 3]) for typed in ("1-3", "1 \u2013 3", "1 To 3", "1..3", "1; 2; 3")),
        ("1-2, 11-9,5", [1, 2, 11, 10, 9, 5]),
        ("3", [3]),
    ],
)
def test_rounds_may_be_ranges(typed, rounds, file, capsys):
    assert main(["rules", "--rule", f"rounds={typed}", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rounds"] == rounds
    for text, more in ((f'"{typed}"', []), (f'["{typed}", 7]', [7])):
        file.write_text(f"rounds = {text}", encoding="utf-8")
        assert rules_from_file(file) == PayMeRules(rounds=rounds + more)


def test_flags_override_the_file_and_the_words_follow_both(file, capsys):
    assert main(["rules", "--rules", "ours.toml", "--players", "4", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["players"] == 4
    assert main(["rules", "--rules", "ours.toml", "--rule", "wild_cost=20"]) == 0
    words = capsys.readouterr().out
    assert max(map(len, words.splitlines())) < 80 and "20 if it is wild" in " ".join(words.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_the_file(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert "--rules FILE" in capsys.readouterr().out


@pytest.mark.slow
def test_a_quiz_takes_only_its_own_rules(file, capsys):
    command = ["quiz", "greedy", "--rules", "ours.toml", "--questions", "2", "--json"]
    assert main(command) == 2 and "a quiz is fixed" in capsys.readouterr().err
    file.write_text('game = "gin"', encoding="utf-8")
    assert main(command) == 0 and "gin-quiz-1" in capsys.readouterr().out


@pytest.mark.slow
def test_it_is_played_by_replayed_by_and_trained_by(file, capsys):
    ours = ["--rules", "ours.toml"]
    assert (
        main(["arena", "greedy", "expert", "random", *ours, "--deals", "2", "--record", "r"]) == 0
    )
    assert main(["replay", "r", *ours]) == main(["solve", "9H", "2S", "2C", *ours]) == 0
    printed = capsys.readouterr().out
    assert "Three Thirteen, 3 players, rounds=[1, 2], wild_twos=True: 2" in printed
    assert "Deadwood: 0" in printed
    assert main(["train", "--out", "run", *ours, *flags()[4:]]) == 0
    assert Run("run").settings.rules == OURS
    assert main(["rate", "greedy", *ours]) == 2
    file.write_text("game = 'rummy'\nmany_melds = true")
    assert rules_from_file(file) == RummyRules(many_melds=True)
    assert main(["replay", "r", *ours]) == 2


def test_a_replay_takes_a_range_of_rounds(file, capsys):
    records.write("m.jsonl", [played(PayMeRules(rounds=(1, 2, 3), max_turns=1), 0).record()])
    shown = []
    for rounds in (["--round", "2-3"], ["--round", "2", "--round", "3"], []):
        assert main(["replay", "m.jsonl", *rounds]) == 0
        shown.append(capsys.readouterr().out)
    assert shown[0] == shown[1] != shown[2]
