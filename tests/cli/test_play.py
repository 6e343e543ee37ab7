import errno
import io
import os
import re
import signal
import sys
from pathlib import Path

import pytest

from paynme_agents import make_agent
from paynme_cli.main import main
from paynme_env import Game, PayMeRules, RummyRules, records
from support.matches import every_game, played, positions

SAVE = Path("paynme-match.jsonl")


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def play(capsys, monkeypatch):
    """Plays with these lines as input, and then the end of input. Gives all that was printed."""

    def run(words, *typed, status=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        assert main(["play", *words.split()]) == status
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def terminal():
    pexpect, children = pytest.importorskip("pexpect"), []

    def spawn(words):
        settings = os.environ | {"TERM": "xterm", "NO_COLOR": "", "PYTHONIOENCODING": "utf-8"}
        command = ["-m", "paynme_cli", "play", *words.split()]
        children.append(
            pexpect.spawn(sys.executable, command, timeout=300, env=settings, encoding="utf-8")
        )
        return children[-1]

    yield spawn
    for child in children:
        child.close(force=True)


def flags(rules):
    options = (
        f"--rule {name}={value}".replace(", ", ",") for name, value in rules.to_dict().items()
    )
    return " ".join(options)


def saved(path=SAVE):
    (record,) = records.read(path)
    return record


def greedy_match(rules, seed):
    """A match of `greedy` players, and what seat 0 would type in it."""
    seats = [game.player for game in positions(rules, seed, wander=0)]
    *_, game = positions(rules, seed, wander=0)
    record = game.record(["you", *["greedy"] * (rules.players - 1)])
    return record, [name for name, seat in zip(record.actions, seats, strict=False) if seat == 0]


def prompt(child):
    while child.expect([r"You may: [^>]*> ", "Press Enter for the next round. "]):
        child.sendline()


@pytest.mark.slow
@every_game
def test_a_whole_match_in_a_real_terminal_with_a_mistake_and_a_break(rules, terminal):
    record, typed = greedy_match(rules, 3)
    child = terminal(f"greedy --seed 3 {flags(rules)}")
    prompt(child)
    assert re.search("\x1b\\[91m(10|.)[♥♦]", child.before)
    child.sendline("discard as")
    child.expect("you must draw first")
    for line in typed[:3]:
        prompt(child)
        child.sendline(line.lower())
    prompt(child)
    child.sendintr()
    child.expect("To go on: paynme play (.*)\r")
    assert child.wait() == 0
    child = terminal(child.match[1])
    for line in typed[3:]:
        prompt(child)
        child.sendline(line)
    child.expect("Winner")
    child.expect("paynme replay")
    assert child.wait() == 0
    assert saved() == record


@pytest.mark.slow
def test_a_killed_match_has_lost_no_move(terminal):
    child = terminal("greedy --seed 3")
    prompt(child)
    child.sendline("s")
    prompt(child)
    child.kill(signal.SIGKILL)
    child.wait()
    game = saved().replay()
    assert (game.player, game.history[-1]) == (0, 0)


@every_game
def test_every_move_and_scoring_is_shown_and_no_hidden_draw(rules, play):
    record, typed = greedy_match(rules, 5)
    shown = play(f"greedy greedy --seed 5 {flags(rules)}", *typed)
    moves = re.findall(r"  (you|greedy \d) (drew|took|discarded|said|melded|laid|played)", shown)
    assert len(moves) == len(record.actions)
    assert shown.count("is over") == 2
    assert not re.search(r"greedy \d drew (?!from)", shown)
    assert "is over" in play(f"--resume {SAVE}", status=2)


@pytest.mark.parametrize("ending", [["quit", "s"], [" Q "], []])
def test_quitting_and_the_end_of_input_save(play, ending):
    assert f"paynme play --resume {SAVE}" in play("random --seed 1", "s", *ending)
    assert saved().replay().player == 0
    assert saved().actions[-1] == "draw stock"


def test_mistakes_are_explained_and_short_forms_understood(play):
    game = Game.from_deal(PayMeRules(), ["9H 9S KD", "4C 6D QS"], "9D")
    records.write(SAVE, [game.record(["you", "greedy"])])
    typed = "\x1b[2J", "", "9h", "draw", "P", "7c", "pay me", "table", "help", "PayMe k♦"
    shown = play(f"--resume {SAVE}", *typed)
    for words in ("no action", "must draw first", "say which", "not hold 7C", "10 points"):
        assert words in shown
    assert "\x1b" not in shown
    assert saved().actions[:2] == ("draw discard", "pay me KD")


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def at_a_terminal(capsys, monkeypatch):
    """Like `play`, but gives what was printed before each line was read, and after the last."""

    def run(words, *typed):
        monkeypatch.setenv("LINES", "24")
        monkeypatch.setattr(sys, "stdin", Keyboard("".join(f"{line}\n" for line in typed)))
        monkeypatch.setattr("builtins.input", lambda prompt, read=input: read(prompt + "\f"))
        assert main(["play", *words.split()]) == 0
        return capsys.readouterr().out.split("\f")

    return run


def save_a_hand_that_can_declare():
    game = Game.from_deal(PayMeRules(rounds=(1, 2)), ["9H 9S KD", "4C 6D QS"], "9D", "KC")
    records.write(SAVE, [game.record(["you", "greedy"])])


def test_a_rounds_result_stays_until_the_person_goes_on(at_a_terminal):
    save_a_hand_that_can_declare()
    *_, result, sheet, next_round, _ = at_a_terminal(
        f"--resume {SAVE}", "p", "pay me kd", "score", ""
    )
    assert "Round 1 is over" in result and "round 2" not in result + sheet
    assert re.search(r"lowest total wins.*\n.*you +greedy\n +1 +0 +(\d+)\n +Total +0 +\1\n", sheet)
    assert "round 2" in next_round


def test_a_rounds_last_move_can_be_taken_back(at_a_terminal):
    save_a_hand_that_can_declare()
    at_a_terminal(f"--resume {SAVE}", "p", "pay me kd", "undo")
    assert (saved().actions, saved().scores) == (("draw discard",), (0, 0))


def test_a_missed_declaration_must_be_typed_twice_at_a_terminal(at_a_terminal):
    save_a_hand_that_can_declare()
    screens = at_a_terminal(f"--resume {SAVE}", "p", "kd", "9h", "discard 9H")
    assert ["can go out with `pay me KD`" in s for s in screens[1:5]] == [False, True, True, False]
    assert saved().actions[1] == "discard 9H"


def test_from_a_pipe_a_missed_declaration_is_played_and_can_be_undone(play):
    save_a_hand_that_can_declare()
    shown = play(f"--resume {SAVE}", "undo", "p", "kd", "undo")
    for words in ("no move to take back", "could have gone out", "you discarded KD", "took back"):
        assert words in shown
    play(f"--resume {SAVE} random", "pay me kd")
    assert saved().actions[1] == "pay me KD"
    assert saved().marks == (records.Mark("undo", 1),)


@every_game
def test_the_rules_come_a_screen_at_a_time(rules, at_a_terminal):
    record = Game.from_deal(
        rules, Game(rules, 0).snapshot().hands, Game(rules, 0).snapshot().pile[0]
    )
    records.write(SAVE, [record.record(["you", "greedy", "greedy"])])
    _, *screens = at_a_terminal(f"--resume {SAVE}", "rules", "")
    assert all(screen.count("\n") < 24 for screen in screens)
    shown = "".join(screens).replace("Press Enter for more.", "")
    assert "".join(rules.explain().split()) in "".join(shown.split())


def test_rummys_short_forms(play):
    hands = ["AS 2S 3S 4S 5S 9D 9H 9C KD QH", "AH 3H 5H 7H JH AD 3D 5D 7D JD"]
    game = Game.from_deal(RummyRules(), hands, "JS")
    records.write(SAVE, [game.record(["you", "greedy"])])
    shown = play(f"--resume {SAVE}", "take", "[3s as 2s]", "layoff 4s", "lay off kd", "js", "kd")
    assert "KD fits no run" in shown
    assert "`discard JS` is not legal" in shown
    assert saved().actions[:4] == ("draw discard", "meld AS 2S 3S", "lay off 4S run", "discard KD")


@every_game
def test_hint_ranks_legal_moves_and_plays_none(rules, play):
    shown = play(f"greedy --seed 2 {flags(rules)}", "hint")
    ranked = re.findall(r"  (draw \w+) +[-+][\d.]+  [-+][\d.]+ to [-+][\d.]+", shown)
    game = saved().replay()
    assert sorted(ranked) == sorted(map(rules.action_name, game.legal_actions()))
    assert "you drew" not in shown


def test_no_file_is_overwritten(play):
    SAVE.write_text("mine")
    assert "paynme-match-2.jsonl" in play("greedy")
    assert "exists" in play(f"greedy --save {SAVE}", status=2)
    assert "exists" in play(f"--resume paynme-match-2.jsonl --save {SAVE}", status=2)
    assert "line 1" in play(f"--resume {SAVE}", status=2)
    assert SAVE.read_text() == "mine"
    records.write(SAVE, [saved("paynme-match-2.jsonl")] * 2)
    assert "several matches" in play(f"--resume {SAVE}", status=2)


@pytest.mark.filterwarnings("always:left out")
def test_a_saved_match_goes_on_beside_a_damaged_line_which_is_kept(play):
    play("greedy --seed 2")
    before = saved()
    SAVE.write_bytes(damaged := SAVE.read_bytes() + b'{"version":1,"r\xff')
    assert f"left out {SAVE}, line 2" in play(f"--resume {SAVE}", "draw stock")
    assert saved("paynme-match-2.jsonl").actions == (*before.actions, "draw stock")
    assert SAVE.read_bytes() == damaged


def test_a_file_that_changes_during_the_match_is_left_alone(play, monkeypatch):
    def meddle(_prompt):
        SAVE.write_text("mine")
        return "quit"

    monkeypatch.setattr("builtins.input", meddle)
    assert "--resume paynme-match-2.jsonl" in play("greedy --seed 4")
    assert (SAVE.read_text(), saved("paynme-match-2.jsonl").seed) == ("mine", 4)


def test_resuming_keeps_the_notes_that_someone_added_to_a_record(play):
    noted = Game(PayMeRules(), 4).record(["you", "greedy"]).to_json()[:-1] + ',"note":"mine"}'
    SAVE.write_text(noted)
    assert "saving to paynme-match-2.jsonl" in play(f"--resume {SAVE}", "s")
    assert SAVE.read_text() == noted


def test_with_a_full_disk_the_record_is_printed(play, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    shown = play("greedy", "s", status=2)
    assert shown.count("cannot be saved for now") == 1
    line = re.search(r"^\{.*", shown, re.MULTILINE)[0]
    assert records.Record.from_json(line).actions[-1] == "draw stock"


def test_a_record_cannot_choose_code_to_run(play, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    Path("planted.py").write_text("open('ran', 'w').close()")
    Path("folder").mkdir()
    for name in ("planted:make", "folder"):
        records.write(SAVE, [played(PayMeRules(), moves=2).record(["you", name])])
        assert "name the opponents again" in play(f"--resume {SAVE}", status=2)
        play(f"--resume {SAVE} greedy")
        assert saved().players == ("you", "greedy")
    assert not Path("ran").exists()


class Remembering:
    stateful, calls = True, 0

    def __init__(self, rules, seed):
        self.greedy, Remembering.calls = make_agent("greedy", rules), 0

    def act(self, observation, action_mask):
        Remembering.calls += 1
        return self.greedy.act(observation, action_mask)


class Cheating:
    def __init__(self, rules, seed):
        pass

    def act(self, observation, action_mask):
        return action_mask.argmin(axis=1)


def test_a_stateful_agent_sees_the_match_again_on_resuming(play):
    name = f"{__name__}:Remembering"
    _, typed = greedy_match(PayMeRules(), 1)
    assert f"--resume {SAVE} {name}" in play(f"{name} --seed 1", *typed[:4])
    calls = Remembering.calls
    play(f"--resume {SAVE} {name}")
    assert Remembering.calls == calls > 0


def test_a_failing_agent_is_named_and_the_match_kept(play):
    _, typed = greedy_match(PayMeRules(), 1)
    shown = play(f"{__name__}:Cheating --seed 1", *typed[:2], status=2)
    assert "Cheating in seat 1 failed" in shown
    assert saved().replay().player == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("nobody", "unknown agent 'nobody'"),
        ("greedy greedy --players 4", "takes 1 agent or 3 beside you, not 2"),
        ("greedy --save nowhere/match.jsonl", "No such file"),
        ("--resume lost.jsonl", "No such file"),
        ("--resume .", "no plain file"),
        ("--resume lost.jsonl --players 3", "keeps its game"),
    ],
)
def test_a_wrong_start_is_named_and_leaves_no_file(play, words, message):
    assert message in play(words, status=2)
    assert not os.listdir()
