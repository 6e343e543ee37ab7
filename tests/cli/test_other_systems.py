"""The command with a narrow encoding, with little memory, and as if on Windows."""

import contextlib
import io
import os
import sys

import pytest

from paynme_cli import _terminal, solve
from paynme_cli.main import COMMANDS, main

narrow = pytest.mark.parametrize("encoding", ["cp1252", "ascii"])


def printed(encoding, *words):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    with contextlib.redirect_stdout(stream):
        try:
            status = main(words)
        except SystemExit as stop:
            status = stop.code
    assert (status, stream.errors) == (0, "strict")
    return stream.buffer.getvalue().decode(encoding)


@narrow
@pytest.mark.parametrize("command", COMMANDS)
def test_every_help_is_printed_in_a_narrow_encoding(command, encoding):
    text = printed(encoding, command, "--help")
    assert text.startswith(f"usage: paynme {command}")
    assert "\\" not in text


@narrow
def test_an_arena_shows_a_name_that_the_encoding_lacks(encoding, tmp_path, monkeypatch):
    (tmp_path / "ωμέγα.py").write_text("from paynme_agents.random import RandomAgent as make\n")
    monkeypatch.syspath_prepend(tmp_path)
    options = ["--rule", "rounds=1", "--deals", "2", "--no-luck"]
    assert "\\u03c9\\u03bc" in printed(encoding, "arena", "ωμέγα:make", "random", *options)


@pytest.mark.parametrize(
    ("words", "line"),
    [
        (["replay", r"C:\runs\a.jsonl"], r"replay C:\runs\a.jsonl"),
        (["my runs\\", "a&b", "it's", ""], r'''"my runs\\" "a&b" "it's" ""'''),
        (['a"b'], r'"a\"b"'),
    ],
)
def test_a_suggested_command_is_quoted_for_windows(words, line, monkeypatch):
    monkeypatch.setattr(_terminal, "_on_windows", lambda: True)
    assert _terminal.command_line(words) == line


def test_the_old_windows_console_gets_no_colour_codes(monkeypatch, capsys):
    monkeypatch.setattr(_terminal, "_on_windows", lambda: True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for name in ("NO_COLOR", "TERM", "WT_SESSION"):
        monkeypatch.delenv(name, raising=False)
    _terminal.show("7H")
    assert capsys.readouterr().out == "7H\n"
    monkeypatch.setenv("WT_SESSION", "1")
    _terminal.show("7H")
    assert "\x1b[91m7♥" in capsys.readouterr().out


def test_names_that_differ_in_case_are_one_file_on_windows(monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os.path, "normcase", str.lower)
    assert main(["arena", "random", "random", "--out", "a.txt", "--csv", "A.TXT"]) == 2
    assert "--out and --csv both name" in capsys.readouterr().err


def ask_numpy():
    import numpy as np

    np.empty(2**60, np.uint8)


def ask_torch():
    torch = pytest.importorskip("torch")
    torch.empty(2**60, dtype=torch.uint8)


def ask_a_gpu():
    raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB.\nMore advice")


@pytest.mark.parametrize("ask", [ask_numpy, ask_torch, ask_a_gpu])
def test_a_lack_of_memory_gets_one_line(ask, monkeypatch, capsys):
    monkeypatch.setattr(solve, "run", lambda arguments: ask())
    assert main(["solve", "7H"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("paynme: out of memory (")
    assert "allocate" in line


def test_another_runtime_error_keeps_its_traceback(monkeypatch):
    def run(arguments):
        raise RuntimeError("a fault of ours")

    monkeypatch.setattr(solve, "run", run)
    with pytest.raises(RuntimeError, match="a fault of ours"):
        main(["solve", "7H"])
