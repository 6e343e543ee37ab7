"""Runs the manual's examples, a page at a time, in a temporary folder.

A page's ```python blocks share one namespace, and each `paynme` line of its ```sh blocks is run
with its sizes shrunk. A block that begins `# NAME.toml` or `# NAME.py` is saved as that file.
"""

import io
import re
import shlex
import sys
import tomllib
import types
from pathlib import Path

import pytest

from paynme_cli.main import main
from support.chat_server import serving
from support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHRUNK = {"--deals": 8, "--steps": 2048, "--minutes": 0.02}
SMALL_TRAINING = ["--num-envs", "64", "--evaluations", "1", "--eval-deals", "2"]

FENCE = re.compile(r"^( *)```([\w{}]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w-]+\.(?:toml|py))\n")
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    """The language, the first line's number and the text of each block."""
    text = page.read_text(encoding="utf-8")
    for match in FENCE.finditer(text):
        indent, language, body = match.groups()
        yield language, text.count("\n", 0, match.start(3)) + 1, re.sub(f"(?m)^{indent}", "", body)


def commands(body):
    """The words of each command, up to any pipe or redirection, less `NAME=value` before it."""
    for line in body.replace("\\\n", " ").splitlines():
        words = []
        for word in [*shlex.split(line, comments=True), "&&"]:
            if word == "&&":
                ends = [i for i, word in enumerate(words) if word in ("|", ">", ">>", "2>")]
                if words:
                    yield [Path(words[0]).name, *words[1 : min(ends, default=None)]]
                words = []
            elif words or not re.match(r"[A-Z_]+=", word):
                words.append(word)


def shrunk(words):
    words = [part for w in words for part in (w.split("=", 1) if w.startswith("--") else [w])]
    for index, flag in enumerate(words[:-1]):
        if flag in SHRUNK and float(words[index + 1]) > SHRUNK[flag]:
            words[index + 1] = str(SHRUNK[flag])
    if words[0] in ("train", "exploit") and not {"--resume", "--exact"} & set(words):
        words += SMALL_TRAINING
    if words[0] == "bench":
        words += ["--runs", "1", "--seconds", "0.01"]
    if words[0] == "table":
        words += ["--no-browser", "--port", "0"]
    if words[0] == "quiz":
        words += ["--questions", "8"]
    elif words[0] == "rate" or any(word.startswith("llm=") for word in words):
        words += [] if "--resume" in words else ["--deals", "1"]
    return words


def run_paynme(words, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"quit\n"), encoding="utf-8"))
    if words[0] == "table":  # it starts and listens, and then stops where it would serve
        monkeypatch.setattr("uvicorn.Server.run", lambda server, sockets: None)
    try:
        return main(shrunk(words))
    except SystemExit as stop:
        return stop.code or 0


@pytest.fixture
def chat_server(monkeypatch):
    with serving(monkeypatch):
        yield


@pytest.mark.slow
@every_page
def test_the_examples_run(page, tmp_path, monkeypatch, subtests, chat_server):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    script = types.ModuleType("the_page")  # a real module, so that what it defines pickles
    monkeypatch.setitem(sys.modules, script.__name__, script)
    for language, line, body in blocks(page):
        if language in ("python", "toml") and (named := FILE_NAME.match(body)):
            (tmp_path / named[1]).write_text(body, encoding="utf-8")
            monkeypatch.syspath_prepend(tmp_path)  # forgets the folder's old listing
            monkeypatch.delitem(sys.modules, named[1].removesuffix(".py"), raising=False)
        if language == "toml":
            tomllib.loads(body)
        elif language == "python":
            exec(compile("\n" * (line - 1) + body, str(page), "exec"), vars(script))
        elif language == "sh":
            for program, *words in commands(body):
                if program == "paynme" and any(word.split("=")[0] == "--ray" for word in words):
                    with subtests.test(shlex.join(words)):
                        pytest.skip("Ray's own tests run it inside a loopback-only namespace")
                elif program == "paynme":
                    assert run_paynme(words, monkeypatch) == 0, f"{page.name}:{line}: {words}"


@every_page
def test_other_commands_name_something_real(page):
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    for language, _, body in blocks(page):
        for program, *words in commands(body) if language == "sh" else ():
            if program == "make":
                assert {word for word in words if not re.search("^-|=", word)} <= set(targets)
            elif program == "pip":
                for listed in re.findall(r"\[([\w,]+)\]", " ".join(words)):
                    assert set(listed.split(",")) <= extras.keys()
            if program in ("pip", "python", "pytest"):
                for path in filter(re.compile(r"(benchmarks|tests)/|constraints").match, words):
                    assert (ROOT / path).exists() or not path.endswith((".py", ".txt")), path


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub("`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
