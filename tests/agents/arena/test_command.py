"""`paynme arena`."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from paynme_agents import arena
from paynme_cli.main import main
from paynme_env import PayMeRules, records
from support.entrants import QUICK, figures


@pytest.fixture
def command(capsys):
    def run(line, *more):
        try:
            status = main(["arena", *line.split(), *more])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return status, out, [line for line in err.splitlines() if "compiling" not in line]

    return run


def test_there_is_one_seat_per_agent_unless_players_is_given(command):
    status, out, _ = command("greedy random greedy --rule rounds=1 --deals 4 --seed 3 --json")
    expected = arena.play(["greedy", "random", "greedy"], PayMeRules(3, (1,)), 4, seed=3)
    assert (status, figures(json.loads(out))) == (0, figures(expected))
    status, out, _ = command("greedy random greedy --game rummy --players 2 --deals 2 --no-luck")
    assert out.startswith("Rummy, 2 players")
    assert "How often the row wins against the column" in out


def test_every_file_is_written_and_a_finished_run_can_be_shown_again(command):
    line = "greedy random --rule rounds=3 --deals 5 --out r.json --csv r.csv --record r.jsonl"
    status, out, err = command(line)
    assert (status, out, err) == (0, f"{arena.load('r.json')}\n", [])
    assert Path("r.csv").read_text() == arena.load("r.json").to_csv()
    assert len(list(records.read("r.jsonl"))) == 10
    assert command("--resume r.json --plot r.svg") == (0, out, [])
    assert "<svg" in Path("r.svg").read_text()


def test_precision_may_be_a_percentage(command):
    _, out, _ = command("greedy random --rule rounds=3 --no-luck --precision 5% --json")
    expected = arena.play(["greedy", "random"], QUICK, precision=0.05, luck=False)
    assert figures(json.loads(out)) == figures(expected)


def test_what_an_agent_prints_stays_out_of_the_results(command):
    _, out, err = command("support.entrants:chatty greedy --rule rounds=3 --deals 2 --json")
    assert json.loads(out)["deals"] == 2
    assert err == ["hello from an agent"]


@pytest.mark.parametrize(
    ("agent", "expected", "words"),
    [("fails_once", 2, "played illegally"), ("interrupted_once", 130, "stopping")],
)
def test_a_run_that_stops_is_shown_and_saved_even_without_out(command, agent, expected, words):
    status, out, err = command(f"support.entrants:{agent} greedy --rule rounds=3 --deals 210")
    (saved,) = Path().glob("arena-*.json")
    assert status == expected
    assert "200 of 210 duplicate deals" in out
    assert words in err[0]
    assert saved.name in err[0]
    assert "name it again" in command(f"--resume {saved}")[2][0]
    assert ": 210 duplicate deals" in command(f"--resume {saved} support.entrants:{agent}")[1]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "at least two agents"),
        ("greedy --players 2", "at least two agents"),
        ("greedy nobody", "unknown agent 'nobody'"),
        ("greedy no.such:thing", "cannot load agent"),
        ("greedy " * 9, "give --players"),
        ("greedy greedy --players 9", "players must be"),
        ("greedy greedy --deals 0", "deals must be"),
        ("greedy greedy --deals 5 --precision 0.1", "not allowed with"),
        ("greedy greedy --precision tight", "no number"),
        ("greedy greedy --precision-of margin", "needs --precision"),
        ("greedy greedy --plot p.doc", "must end in"),
        ("greedy greedy --csv no/r.csv", "not a folder"),
        ("greedy greedy --out r --csv r", "--out and --csv both"),
        ("--resume none.json", "No such file"),
        ("--resume .", "not an arena result"),
        ("--resume r.json --seed 0", "takes no --seed"),
        ("--resume r.json --rules ours.toml", "takes no --rules"),
        ("greedy greedy --rules a.toml --rules b.toml", "takes one file"),
        ("greedy greedy --players 2 --rule players=3", "disagree"),
    ],
)
def test_a_mistake_gets_one_line(command, line, words, tmp_path):
    status, out, (message,) = command(line)
    assert (status, out) == (2, "")
    assert words in message
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill-9"])
def test_a_real_process_with_workers_can_be_stopped(stop):
    line = "arena random greedy --rule rounds=3 --deals 4000000 --no-luck --jobs 2 --out r.json"
    process = subprocess.Popen(
        [sys.executable, "-m", "paynme_cli", *line.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        while not (Path("r.json").exists() and arena.load("r.json").deals):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.2)
        workers = psutil.Process(process.pid).children()
        # A terminal sends Ctrl-C to the workers too. After kill -9 they must notice by themselves.
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        out, err = process.communicate(timeout=120)  # returns once no worker holds the pipes
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
    assert len(workers) >= 2
    kept = arena.load("r.json")
    assert (
        kept.margins[:100].tolist() == arena.play(["random", "greedy"], QUICK, 100).margins.tolist()
    )
    if stop == signal.SIGINT:
        assert (process.returncode, out) == (130, f"{kept}\n")
        assert "Traceback" not in err
