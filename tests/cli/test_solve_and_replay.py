import json
import subprocess
import sys

import pytest
from PIL import Image

from paynme_cli.main import main
from paynme_env import PayMeRules, cards, melds, records
from support.matches import every_game, played


@pytest.fixture
def paynme(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder. Gives its output, or with `fails` its one error line."""
    monkeypatch.chdir(tmp_path)

    def run(*words, fails=False):
        status, (out, error) = main(words), capsys.readouterr()
        assert status == 2 * fails, error
        assert not fails or error.count("\n") == 1
        return error if fails else out

    return run


def test_solve_shows_the_melds_and_every_discard(paynme):
    assert paynme("solve", "6H 7H JK KS", "--round", "5").splitlines()[:5] == [
        "Pay Me, round 5. Wild (*): jokers, 2s and 7s",
        "Best: [6H 7H* JK*]  KS",
        "Deadwood: 10",
        "Discard  Deadwood  Leaves",
        "KS              0  [6H 7H* JK*]",
    ]


def test_solve_agrees_with_the_solver(paynme):
    hand = "6H 7H JK KS KS KD 2C 9D 10D"
    found = json.loads(paynme("solve", hand, "--round", "7", "--players", "4", "--json"))
    counts, rules = cards.counts(hand), PayMeRules().meld_rules(7)
    assert found["deadwood"] == melds.deadwood(counts, rules)
    after = melds.deadwood_after_discard(counts, rules)
    assert {row["card"]: row["deadwood"] for row in found["discards"]} == {
        cards.NAMES[card]: after[card] for card in cards.parse(hand)
    }
    placed = [card for meld in found["melds"] for card in meld["cards"]] + found["loose"]
    assert sorted(placed) == sorted(found["hand"]) == sorted(hand.split())


def test_solve_finds_rummys_best_discard(paynme):
    hand = "AS 4S 5S AC 5C 3D 4D 5D 6D 4H 5H"
    found = json.loads(paynme("solve", hand, "--game", "rummy", "--json"))
    assert found["discards"][0]["deadwood"] == 5


@pytest.mark.parametrize(
    "typed", [["9h,th, joker"], ["9♥", "10♥️", "JOKER"], [" [9H\t10H JK*] "], ["9H,", "TH,", "jk"]]
)
def test_solve_takes_cards_as_people_type_them(paynme, typed):
    assert paynme("solve", *typed) == paynme("solve", "9H 10H JK", "--round", "1")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["7H 7H 8H"], "2 of 7H, but Pay Me for 2 players has 1: --players 3 has enough"),
        (["7H 7H 7H", "--players", "4"], "--players 5 has enough"),
        (["7H 7H 7H 7H", "--players", "8"], "4 of 7H, but Pay Me for 8 players has 3\n"),
        (["JK AS", "--game", "rummy"], "JK, but Rummy for 2 players has none\n"),
        (["JK JK", "--rule", "jokers_per_deck=1"], "2 of JK"),
        (["7H 1S"], "unknown card '1S'"),
        ([cards.text(range(15))], "1 to 14 cards, not 15"),
        ([""], "1 to 14 cards, not 0"),
        (["7H", "--round", "0"], "round must be from 1 to 11"),
        ([], "one hand"),
        (["7H", "--file", "hands.txt"], "one hand"),
        (["hands.txt"], "hands.txt: No such file"),
    ],
)
def test_solve_names_the_mistake(paynme, words, message):
    assert message in paynme("solve", *words, fails=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_solve_reads_a_file_of_hands(paynme, tmp_path, encoding):
    text = '# from the table\r\n"6♥","7h","8h",,\r\n,,,,\r\nKS;KD;4C;5C # a pair\r\n'
    (tmp_path / "hands").write_bytes(text.encode(encoding))
    lines = paynme("solve", "--file", "hands", "--json").splitlines()
    found = [(row["line"], row["round"], row["deadwood"]) for row in map(json.loads, lines)]
    assert found == [(2, 1, 0), (4, 2, 5)]
    assert paynme("solve", "hands").count("Best: ") == 2
    (tmp_path / "hands").write_bytes(f"{text}AS AS".encode(encoding))
    assert "hands, line 5: the hand holds 2 of AS" in paynme("solve", "hands", fails=True)


@pytest.mark.slow
def test_solve_reads_standard_input():
    command = [sys.executable, "-m", "paynme_cli", "solve", "--file", "-", "--json"]
    done = subprocess.run(command, input=b"KS QS\n", capture_output=True, check=True)
    assert json.loads(done.stdout)["deadwood"] == 20


@every_game
def test_replay_checks_and_tells_a_match(paynme, rules):
    games = played(rules, 1), played(rules, 2)
    records.write("m.jsonl", (game.record(["a", "b", "c"]) for game in games))
    moves = sum(len(game.history) for game in games)
    assert paynme("replay", "m.jsonl", "--check").startswith(f"2 matches, {moves} moves")
    assert json.loads(paynme("replay", "m.jsonl", "--json")) == {"matches": 2, "moves": moves}
    story = paynme("replay", "m.jsonl", "--match", "2")
    told = [line for line in story.splitlines() if line[:4] in ("  a ", "  b ", "  c ")]
    assert len(told) == len(games[1].history)
    assert (story.count("is over"), story.count("Winner")) == (2, 1)
    assert "##" in story
    assert "##" not in paynme("replay", "m.jsonl", "--all-hands")
    assert paynme("replay", "m.jsonl", "--round", "2").count("is over") == 1


@pytest.mark.filterwarnings("always:left out")
def test_the_whole_matches_of_a_damaged_file_open(tmp_path, capsys):
    def run(command, *flags):
        return main([command, str(tmp_path / "m.jsonl"), *flags]), *capsys.readouterr()

    line = played(PayMeRules(rounds=(1,))).record().to_json()
    wrong = line.replace('"scores":[', '"scores":[1')
    (tmp_path / "m.jsonl").write_text(f"{line[9:]}\n{wrong}\n{line}\n{line[:-9]}")
    status, out, err = run("replay")
    assert status == 0 and "Winner" in out
    assert [f"line {n}: " in err for n in (1, 2, 3, 4)] == [True, True, False, True]
    assert run("replay", "--match", "3")[:2] == (0, out)
    assert run("review", "--match", "3")[0] == 0
    for command in ("replay", "review"):
        status, _, err = run(command, "--match", "4")
        assert status == 2 and "line 4: the line is damaged, or is not a record: it is cut" in err
    status, _, err = run("replay", "--check")
    assert status == 2 and "3 bad lines, and 1 match with no fault" in err


@every_game
def test_replay_names_the_mistake(paynme, rules, tmp_path):
    line = played(rules).record().to_json()
    (tmp_path / "m.jsonl").write_text(line)
    for words, message in (
        ("--match 2", "holds 1 match, so there is no match 2"),
        ("--match 0", "counts from 1"),
        ("--seat 3", "seat must be from 0 to 2"),
        ("--round 9 --gif m.gif", "no round 9"),
        ("--gif m.jsonl --force", "ends in .gif"),
        ("--gif m.gif --check", "only check"),
        ("--seat 0 --json", "leave them out for --seat"),
        ("--round 1 --check", "leave them out for --round"),
        ("--all-hands --check", "leave them out for --all-hands"),
        ("--force", "give --gif too"),
    ):
        assert message in paynme("replay", "m.jsonl", *words.split(), fails=True)
    assert [path.name for path in tmp_path.iterdir()] == ["m.jsonl"]


def test_replay_replaces_a_file_only_when_told_to(paynme, tmp_path):
    records.write("m.jsonl", [played(PayMeRules(), moves=2).record()])
    (tmp_path / "m.gif").write_text("mine")
    assert "exists" in paynme("replay", "m.jsonl", "--gif", "m.gif", fails=True)
    assert (tmp_path / "m.gif").read_text() == "mine"
    paynme("replay", "m.jsonl", "--gif", "m.gif", "--force")
    with Image.open("m.gif") as gif:
        assert gif.n_frames == 3
