"""`llm=MODEL`, against a stand-in server."""

import itertools
import json
import sys
from pathlib import Path

import pytest

from paynme_cli.main import main
from support.chat_server import KEY, last_legal

ARENA = "arena llm=tiny:1b greedy --rule rounds=1 --rule max_turns=3 --no-luck --deals 2"


def command(words, capsys):
    status = main(words.split())
    return status, *capsys.readouterr()


def lines(name="t.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def everything_kept(*printed):
    return "".join([*printed, *(path.read_text() for path in Path().iterdir())])


def test_transcripts_keep_prompts_answers_retries_and_tokens_and_no_key(server, capsys):
    hostile = f"\x1b[2J=cmd() {KEY} \ud83d"
    server.reply = lambda prompt: last_legal(prompt) if "You answered" in prompt else hostile
    status, out, err = command(f"{ARENA} --transcripts t.jsonl --out run.json --json", capsys)
    assert (status, json.loads(out)["agents"][0]["faults"]) == (0, 0)
    assert {(r["model"], r["authorization"]) for r in server.requests} == {
        ("tiny:1b", f"Bearer {KEY}")
    }
    assert 2 * len(lines()) == len(server.requests)
    assert len({(line["deal"], line["seat"], line["move"]) for line in lines()}) == len(lines())
    for line in lines():
        first, second = line["attempts"]
        assert first["answer"] == hostile.replace(KEY, "[key]") and first["problem"]
        assert line["retries"] == 1 and line["action"] in second["answer"]
        assert (second["prompt_tokens"], second["completion_tokens"]) == (11, 3)
    assert KEY not in everything_kept(out, err) and "\x1b" not in everything_kept(out, err)


@pytest.mark.parametrize(
    "refusal",
    [
        (401, {"message": f"Incorrect API key provided: {KEY}"}),
        (403, {"message": "No access"}),
        (404, {"message": "No such thing"}),
        (400, {"message": "The model `tiny:1b` does not exist"}),
        (429, {"message": "Out of credit", "code": "insufficient_quota"}),
    ],
    ids=lambda refusal: refusal[0],
)
def test_a_refused_key_or_an_unknown_model_stops_the_run_whatever_on_fault_says(
    server, capsys, refusal
):
    server.reply = lambda prompt: refusal
    words = f"{ARENA} --deals 500 --on-fault random --transcripts t.jsonl --out run.json"
    status, out, err = command(words, capsys)
    assert status == 2 and "cannot play" in err and refusal[1]["message"][:9] in err
    assert len(server.requests) <= 30 and KEY not in everything_kept(out, err)
    server.reply = last_legal
    stored = json.loads(Path("run.json").read_text()) | {"planned_deals": 2}
    Path("run.json").write_text(json.dumps(stored))
    assert command("arena --resume run.json --transcripts t.jsonl", capsys)[0] == 0
    assert lines()[0]["action"] is None and lines()[-1]["action"]


def test_the_library_retries_a_rate_limit_and_a_lasting_error_is_one_fault(server, capsys):
    calls = itertools.count()
    server.reply = lambda p: (429, {"message": "Slow down"}) if next(calls) == 0 else last_legal(p)
    assert command(ARENA, capsys)[0] == 0
    server.reply = lambda prompt: (500, {"message": "Oops"})
    _, out, _ = command(f"{ARENA} --deals 1 --on-fault random --json --transcripts t.jsonl", capsys)
    assert json.loads(out)["agents"][0]["faults"] == len(lines()) > 0
    assert {len(line["attempts"]) for line in lines()} == {1}


def test_a_missing_key_or_library_is_named(monkeypatch, capsys):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert "needs OPENAI_API_KEY" in command(ARENA, capsys)[2]
    monkeypatch.setitem(sys.modules, "openai", None)
    assert 'pip install ".[llm]"' in command(ARENA, capsys)[2]


def test_transcripts_are_never_added_to_another_file(server, capsys):
    Path("notes.txt").write_text("mine")
    assert (
        "something else than transcripts" in command(f"{ARENA} --transcripts notes.txt", capsys)[2]
    )
    assert Path("notes.txt").read_text() == "mine" and not server.requests
