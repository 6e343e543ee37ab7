"""A command that is sent SIGTERM or SIGHUP."""

import signal
import sys

import pytest

from paynme_cli._match import Match
from paynme_cli.main import main
from paynme_env import records


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_play_saves_the_match_and_leaves_the_process_as_it_was(stop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Match, "play", lambda match: signal.raise_signal(stop))
    before = list(sys.path), signal.getsignal(stop)
    assert main(["play", "greedy", "--seed", "5", "--save", "match.jsonl"]) == 128 + stop
    assert [record.seed for record in records.read("match.jsonl")] == [5]
    assert (sys.path, signal.getsignal(stop)) == before
