"""Signals, two arenas at one file, and outputs that fail."""

import errno
import itertools
import os
import resource
import signal
import sys
from pathlib import Path

import pytest

from paynme_agents import arena, make_agent
from paynme_agents.arena import _run
from paynme_cli.main import main
from paynme_env import records
from support.entrants import QUICK

PAIR = ["greedy", "greedy"]
COMMAND = ["arena", *PAIR, "--rule", "rounds=3", "--deals", "210", "--no-luck"]


@pytest.fixture
def before_the_second_block(monkeypatch):
    def arrange(act):
        play, calls = _run.play_block, itertools.count()

        def play_block(*given):
            if next(calls) == 1:
                act()
            return play(*given)

        monkeypatch.setattr(_run, "play_block", play_block)

    return arrange


def lines(path):
    return Path(path).read_text().count("\n")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_keeps_everything_though_the_terminal_is_gone(stop, before_the_second_block):
    master, terminal = os.openpty()
    os.close(master)
    before_the_second_block(lambda: signal.raise_signal(stop))
    with pytest.MonkeyPatch.context() as patch, open(terminal, "w", buffering=1) as gone:
        patch.setattr(sys, "stdout", gone)
        patch.setattr(sys, "stderr", gone)
        assert main([*COMMAND, "--record", "r.jsonl", "--csv", "r.csv"]) == 128 + stop
    (saved,) = Path().glob("arena-*.json")
    assert (arena.load(saved).deals, lines("r.jsonl")) == (100, 200)
    assert Path("r.csv").read_text() == arena.load(saved).to_csv()
    assert not list(Path().glob(".*"))


def test_a_signal_in_a_library_call():
    def stopping(rules, seed):
        signal.raise_signal(signal.SIGTERM)
        return make_agent("greedy", rules)

    with pytest.raises(arena.Interrupted) as caught:
        arena.play([stopping, "greedy"], QUICK, 1, luck=False)
    assert (caught.value.signal, caught.value.result.deals) == (signal.SIGTERM, 0)
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_files_grow_with_the_run_and_are_its_own(before_the_second_block):
    def intrude():
        assert lines("r.jsonl") == 200  # as `kill -9` would leave it
        with pytest.raises(ValueError, match="exists"):
            arena.play(PAIR, QUICK, 1, record="r.jsonl")
        Path("link").symlink_to("r.json")
        with pytest.raises(ValueError, match="another arena is writing link"):
            arena.resume("link", record="other.jsonl")

    before_the_second_block(intrude)
    Path(".r.json.0123abcd.tmp").write_text("left by a process that was killed")
    arena.play(PAIR, QUICK, 210, luck=False, out="r.json", record="r.jsonl")
    assert sorted(os.listdir()) == ["link", "r.json", "r.jsonl"] and lines("r.jsonl") == 420


@pytest.mark.parametrize("option", ["out", "record"])
def test_a_file_that_appears_during_the_pilot_is_not_replaced(option, before_the_second_block):
    before_the_second_block(lambda: Path("taken").write_text("matches"))
    with pytest.raises(ValueError, match="taken exists"):
        arena.play(PAIR, QUICK, precision=0.5, luck=False, **{option: "taken"})
    assert Path("taken").read_text() == "matches"


def test_a_full_disk_keeps_whole_blocks_of_records_and_every_figure(before_the_second_block):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize("r.jsonl") + 999, limits[1]))

    before_the_second_block(fill)
    try:
        with pytest.raises(arena.OutputError, match=r"could not write r\.jsonl") as caught:
            arena.play(PAIR, QUICK, 210, luck=False, out="r.json", record="r.jsonl")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.errno == errno.EFBIG
    assert caught.value.result.deals == arena.load("r.json").deals == 210
    assert sum(1 for _ in records.read("r.jsonl")) == 200


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["out", "csv"])
def test_an_output_that_fails_costs_no_other(lost, before_the_second_block, capsys):
    names = {"out": "r.json", "csv": "r.csv", "plot": "r.svg", "record": "r.jsonl"}
    names[lost] = f"disk/{names[lost]}"
    os.mkdir("disk")
    before_the_second_block(lambda: os.rename("disk", "unplugged"))
    assert main([*COMMAND, *(f"--{flag}={name}" for flag, name in names.items())]) == 2
    out, err = capsys.readouterr()
    assert ": 210 duplicate deals" in out and f"could not write {names.pop(lost)}" in err
    assert all(map(os.path.getsize, names.values()))
    assert [arena.load(path).deals for path in Path().glob("*.json")] == [210]
