"""`llm=MODEL`, against a stand-in server."""

import itertools
import json
import sys
from pathlib import Path

import pytest

from paynme_agents.base import UnusableAgentError
from paynme_agents.text import ChatModel
from paynme_cli.main import main
from support.chat_server import KEY, last_legal, serving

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


@pytest.mark.slow
@pytest.mark.parametrize(
    "refusal",
    [
        (401, {"message": f"Incorrect API key provided: {KEY}"}),
        (400, {"message": "API key not valid"}),
        (402, {"message": "Insufficient credits"}),
        (200, {"message": "The provider is overloaded"}),
        (500, {"message": "Something broke"}),
        (403, {"message": "No access"}),
        (404, {"message": "No such thing"}),
        (400, {"message": "The model `tiny:1b` does not exist"}),
        (429, {"message": "Out of credit", "code": "insufficient_quota"}),
    ],
    ids=lambda refusal: refusal[0],
)
def test_a_failure_of_the_server_stops_the_run_whatever_on_fault_says(server, capsys, refusal):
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


def test_the_library_retries_a_rate_limit(server, capsys):
    calls = itertools.count()
    server.reply = lambda p: (429, {"message": "Slow down"}) if next(calls) == 0 else last_legal(p)
    assert command(ARENA, capsys)[0] == 0


def completion(content, finish_reason="stop", **more):
    return {"choices": [{"finish_reason": finish_reason, "message": {"content": content, **more}}]}


def ask(server, status, body, **request):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    server.reply = lambda prompt: (status, data)
    return ChatModel("m", **request)("Your move?")


THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "discard 9S"}]}


@pytest.mark.parametrize(
    ("body", "text", "unfinished"),
    [
        (completion("pass"), "pass", None),
        (completion("pass", None) | {"error": None, "usage": None}, "pass", None),
        (completion("pass", "eos", reasoning="knock 9S", refusal=None), "pass", None),
        (
            completion([THINKING, *({"type": "text", "text": t} for t in ("pa", "ss"))]),
            "pass",
            None,
        ),
        (completion(None), "", None),
        (completion(None, "tool_calls", tool_calls=[{"id": "1"}]), "", None),
        (completion("I could pass", "length"), "I could pass", "cut off: the token limit"),
        (completion("I could pass", "model_length"), "I could pass", "cut off: the token limit"),
        (completion("", "length"), "", "thinking: the token limit"),
        (completion(None, "length", reasoning_content="pass"), "", "thinking: the token limit"),
        (completion(None, reasoning="pass"), "", "went on thinking"),
        (completion([THINKING]), "", "went on thinking"),
        (completion(None, refusal="I pass"), "I pass", "refusal"),
        (completion([{"type": "refusal", "refusal": "I pass"}]), "I pass", "refusal"),
    ],
)
def test_every_shape_of_answer_is_taken(server, body, text, unfinished):
    answer = ask(server, 200, body)
    assert (answer, answer.prompt_tokens) == (text, None)
    assert unfinished in answer.unfinished if unfinished else answer.unfinished is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (200, {"error": {"code": 502, "message": f"no room for {KEY}"}}, "no room for [key]"),
        (200, {"error": "model is loading"}, "model is loading"),
        (
            200,
            {"choices": [{"message": {"content": "pass"}, "error": {"message": "lost"}}]},
            "lost",
        ),
        (200, completion("pass") | {"error": {"message": "lost"}}, "an error: lost"),
        (200, {"choices": None, "base_resp": {"status_msg": "no balance"}}, "no balance"),
        (200, {"choices": []}, "holds no answer"),
        (200, {"choices": [{"finish_reason": "stop", "message": None}]}, "holds no answer"),
        (200, completion(None, None), "holds no answer"),
        (200, completion(7), "not text: 7"),
        (200, completion("pass", "error"), "finish_reason error"),
        (200, completion("pass", "abort"), "finish_reason abort"),
        (200, completion("pass", "insufficient_system_resource"), "insufficient_system_resource"),
        (200, completion(None, "content_filter"), "content_filter"),
        (200, None, "holds no answer: null"),
        (200, b"", "holds no answer: (nothing)"),
        (200, b"<html>\n<h1>Sign in \xff", "<html> <h1>Sign in"),
        (200, b"x" * 350 + KEY.encode() * 9, "[key]"),
        (400, [{"error": {"message": "API key not valid"}}], "400: API key not valid"),
        (400, {"object": "error", "message": "context is too long"}, "400: context is too long"),
        (422, {"detail": "bad field"}, "422: bad field"),
        (429, {"error": {"message": "Upstream", "metadata": {"raw": "busy"}}}, "Upstream: busy"),
        (502, b"Bad Gateway", "502: Bad Gateway"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_answer_is_told_in_the_servers_words(server, status, body, said):
    with pytest.raises(UnusableAgentError) as caught:
        ask(server, status, body)
    assert said in str(caught.value) and KEY[:8] not in str(caught.value)
    assert caught.value.__context__ is None


@pytest.mark.slow
def test_a_server_that_goes_down_is_no_fault_of_the_models(monkeypatch):
    with serving(monkeypatch):
        model = ChatModel("m", extra_headers={"Connection": "close"})
        assert "draw stock" in model("legal moves:\ndraw stock")
    with pytest.raises(UnusableAgentError, match="the server did not reply"):
        model("Your move?")


def test_the_identity_has_the_settings_and_no_secret(server):
    secrets = {
        "extra_headers": {"Authorization": "Bearer in-a-header"},
        "extra_body": {"top_k": 5, "api_key": "in-the-body"},
    }
    where = ChatModel("m").identity.removeprefix("m")
    assert where.startswith(" on server ") and "127.0.0.1" not in where
    assert ChatModel("m", temperature=0, timeout=5).identity == f"m(temperature=0){where}"
    assert (
        ChatModel("m", seed=1, **secrets).identity == f'm(extra_body={{"top_k": 5}}, seed=1){where}'
    )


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
