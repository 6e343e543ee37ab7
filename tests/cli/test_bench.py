"""`paynme bench` runs and reports. Speed itself is measured in benchmarks/."""

import json
import sys

import pytest

from paynme_cli.main import main


def rows(capsys, only):
    assert main(["bench", "--runs", "1", "--seconds", "0.01", "--only", only, "--json"]) == 0
    return {row["work"]: row for row in json.loads(capsys.readouterr().out)}


@pytest.mark.slow
@pytest.mark.parametrize("only", ["rummy", "rlcard"])
def test_each_row_is_a_ratio_to_its_peer_in_the_same_run(only, capsys):
    found = rows(capsys, only)
    compared = [row for row in found.values() if row["peer"]]
    assert compared
    for row in compared:
        assert row["ratio"] == pytest.approx(row["per_second"] / found[row["peer"]]["per_second"])


def test_a_pipe_gets_whole_lines_and_no_progress_bar(capsys):
    assert main(["bench", "--runs", "1", "--seconds", "0.01", "--only", "10 cards"]) == 0
    printed = capsys.readouterr()
    assert printed.out.endswith("\n")
    assert "\r" not in printed.out + printed.err


def test_without_the_peers_it_gives_our_figures_alone(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    (row,) = rows(capsys, "10 cards").values()
    assert row["per_second"] > 0 and row["ratio"] is None


@pytest.mark.parametrize("words", [["--only", "poker"], ["--runs", "0"], ["--seconds", "nan"]])
def test_a_mistake_gets_one_line(words, capsys):
    assert main(["bench", *words]) == 2
    assert capsys.readouterr().err.count("\n") == 1
