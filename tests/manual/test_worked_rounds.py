"""The rounds that teach a newcomer are played as the page shows them."""

import io
import re
import shlex
import sys

import pytest

from paynme_cli.main import main
from support.paths import ROOT

PAGE = (ROOT / "docs/learning-to-play.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("lesson", PAGE.split("```sh\n")[1:], ids=lambda text: text.split("\n")[0])
def test_the_screen_shows_what_the_page_does(lesson, tmp_path, monkeypatch, capsys):
    lines = "".join(re.findall(r"```text\n(.*?)```", lesson, re.DOTALL)).splitlines()
    typed = [line for line in lines if re.fullmatch(r"> [^:]+", line)]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{line[2:]}\n" for line in typed)))
    assert main(shlex.split(lesson.splitlines()[0])[1:]) == 0
    screen = capsys.readouterr().out
    assert "No: " not in screen
    for line in (line for line in lines if line not in typed):
        _, found, screen = screen.partition(line + "\n")
        assert found, line
