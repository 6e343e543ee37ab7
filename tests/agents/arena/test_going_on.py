"""A run that goes on pays for no answer twice, and only with the agents that began it."""

import functools
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from paynme_agents import arena, make_agent, studies, text_agent
from paynme_agents._core.signature import signature_of
from paynme_agents.expert import ExpertAgent
from paynme_agents.greedy import GreedyAgent
from paynme_agents.registry import slow_signature
from paynme_agents.text import ChatModel
from paynme_cli.main import main
from paynme_env import PayMeRules, records
from support.chat_server import last_legal, legal_moves, serving
from support.entrants import QUICK, Careless, counted, figures
from support.paths import SAMPLES

SHORT = PayMeRules(rounds=(1,), max_turns=4)
ANSWERS = Path("run.json.answers.jsonl")


class Model:
    """An `ask` that raises `error` once it has given `budget` answers."""

    identity = "a model"

    def __init__(self, reply=last_legal, budget=None, error=ConnectionError):
        self.reply, self.budget, self.error = reply, budget, error
        self.paid, self.lock = [], threading.Lock()

    def __call__(self, prompt):
        with self.lock:
            if len(self.paid) == self.budget:
                raise self.error("the server is down")
            self.paid.append(prompt)
            return self.reply(prompt)


def at_the_second_try(prompt):
    return last_legal(prompt) if "You answered" in prompt else "hmm"


def begin(agent, deals=4, opponent="greedy", **options):
    return arena.play([agent, opponent], SHORT, deals, luck=False, **options)


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.mark.slow
@pytest.mark.parametrize("on_fault", ["stop", "random"])
@pytest.mark.parametrize("error", [ConnectionError, SystemExit, KeyboardInterrupt])
@pytest.mark.parametrize("concurrency", [1, 5])
def test_a_failure_is_no_fault_and_each_answer_is_paid_for_once(on_fault, error, concurrency):
    plain, model = Model(at_the_second_try), Model(at_the_second_try, 7, error)
    whole = begin(text_agent(plain), on_fault=on_fault)
    agent = text_agent(model, concurrency=concurrency)
    with pytest.raises((arena.AgentError, arena.Interrupted)) as caught:
        begin(agent, out="run.json", on_fault=on_fault, transcripts="t.jsonl")
    assert error is KeyboardInterrupt or "the server is down" in str(caught.value)
    model.budget = None
    assert figures(arena.resume("run.json", [agent], transcripts="t.jsonl")) == figures(whole)
    assert sorted(model.paid) == sorted(plain.paid)
    calls = [call for line in lines("t.jsonl") for call in line["attempts"] if call["answer"]]
    assert sorted(call["prompt"] for call in calls) == sorted(plain.paid)


def test_an_error_of_any_slow_agent_is_no_fault():
    class Slow(GreedyAgent):
        concurrency = 2

        def act(self, observation, action_mask):
            raise TimeoutError("no reply")

    with pytest.raises(arena.AgentError, match="no reply"):
        begin(Slow, on_fault="random")


def test_a_run_that_stopped_at_a_fault_asks_on_or_plays_on_as_it_is_told():
    model = Model(lambda prompt: "hmm")
    agent = text_agent(model, concurrency=1)
    with pytest.raises(arena.AgentError, match="it answered 'hmm'"):
        begin(agent, 1, out="run.json")
    with pytest.raises(arena.AgentError, match="it answered 'hmm'"):
        arena.resume("run.json", [agent])
    assert len(set(model.paid)) == len(model.paid) > 2
    for name in ("", ".answers.jsonl"):
        shutil.copy(f"run.json{name}", f"copy.json{name}")
    model.reply = last_legal
    assert arena.resume("run.json", [agent]).to_dict()["agents"][0]["faults"] == 0
    assert arena.resume("copy.json", [agent], on_fault="random").to_dict()["agents"][0]["faults"]


def test_the_same_prompt_in_another_match_gets_an_answer_of_its_own():
    """Against both opponents, the model opens the same deal with the same cards."""
    rng = np.random.default_rng(0)
    model = Model(lambda prompt: str(rng.choice(legal_moves(prompt))), budget=9)
    agent = text_agent(model, concurrency=1)
    with pytest.raises(arena.AgentError):
        arena.tournament([agent, "greedy", "greedy"], SHORT, 2, luck=False, out="run.json")
    model.budget = None
    arena.resume("run.json", [agent])
    assert len(set(model.paid)) < len(model.paid) == len(lines(ANSWERS))
    assert len({(line["block"], line["question"]) for line in lines(ANSWERS)}) == len(model.paid)


def killed_at_the_sixth(prompt):
    if counted("asked") == 6:
        os.kill(os.getpid(), signal.SIGKILL)
    return last_legal(prompt)


slow = text_agent(killed_at_the_sixth, concurrency=1)


def wrapped(rules, seed):
    """It has no `concurrency`, so it is played in blocks, by workers."""
    return slow(rules, seed)


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["slow", "wrapped --jobs 2"])
def test_kill_9_costs_no_answer(agent):
    name, *jobs = f"{Path(__file__).stem}:{agent}".split()
    rules = "--rule rounds=1 --rule max_turns=4 --no-luck --deals 3 --out run.json"
    folders = os.pathsep.join([str(Path(__file__).parent), *sys.path])

    def command(*words):
        line = [sys.executable, "-m", "paynme_cli", "arena", *words, *jobs]
        return subprocess.run(line, env=os.environ | {"PYTHONPATH": folders}, capture_output=True)

    if command(
        name, "greedy", *rules.split()
    ).returncode:  # a worker's block is played again at once
        assert command("--resume", "run.json", name).returncode == 0
    plain = Model()
    assert begin(text_agent(plain), 3).margins.tolist() == arena.load("run.json").margins.tolist()
    assert 1 <= os.path.getsize("asked") - len(plain.paid) <= 2  # the other may be unwritten


def test_a_cut_line_costs_only_its_own_answer():
    plain, model = Model(), Model(budget=3)
    whole, agent = begin(text_agent(plain), 1), text_agent(model, concurrency=1)
    with pytest.raises(arena.AgentError):
        begin(agent, 1, out="run.json")
    ANSWERS.write_bytes(ANSWERS.read_bytes()[:-30])
    model.budget = None
    with pytest.warns(UserWarning, match="line 3.*left out"):
        assert figures(arena.resume("run.json", [agent])) == figures(whole)
    assert len(model.paid) == len(plain.paid) + 1
    assert ANSWERS.read_text().count("\n") == len(model.paid)


@pytest.mark.parametrize("kept", [9, -40])
def test_a_transcripts_cut_line_is_written_again(kept):
    model = Model(budget=3)
    agent = text_agent(model, concurrency=1)
    with pytest.raises(arena.AgentError):
        begin(agent, 1, out="run.json", transcripts="t.jsonl")
    answered = b"".join(Path("t.jsonl").read_bytes().splitlines(keepends=True)[:3])
    Path("t.jsonl").write_bytes(answered[:kept])
    model.budget = None
    with pytest.warns(UserWarning, match="t.jsonl, line [13], is damaged"):
        arena.resume("run.json", [agent], transcripts="t.jsonl")
    whole = [json.loads(t) for t in Path("t.jsonl").read_text().splitlines() if t.endswith("]}")]
    assert sorted(line["attempts"][0]["prompt"] for line in whole) == sorted(model.paid)


def test_a_new_run_takes_no_answers_from_a_deleted_one():
    model = Model()
    begin(text_agent(model), 1, out="run.json")
    once = len(model.paid)
    os.unlink("run.json")
    begin(text_agent(model), 1, out="run.json")
    assert len(model.paid) == 2 * once == 2 * len(lines(ANSWERS))


def unfinished(sample):
    stored = json.loads((SAMPLES / sample).read_text())
    Path("run.json").write_text(json.dumps(stored | {"blocks": []}))
    return arena.load(SAMPLES / sample)


def test_the_sample_answers_still_play_their_deal():
    sample = unfinished("answers-v1.json")
    shutil.copy(SAMPLES / "answers-v1.json.answers.jsonl", ANSWERS)
    stored = json.loads(Path("run.json").read_text())
    stored["sources"][0] = f"{Model.__module__}:Model"
    Path("run.json").write_text(json.dumps(stored))
    resumed = arena.resume("run.json", [text_agent(Model(budget=0))])
    assert resumed.margins.tolist() == sample.margins.tolist()


def test_a_run_and_a_transcript_of_version_1_go_on():
    sample, old = unfinished("arena-v1-text.json"), lines(SAMPLES / "transcript-v1.jsonl")
    shutil.copy(SAMPLES / "transcript-v1.jsonl", "t.jsonl")
    resumed = arena.resume("run.json", [text_agent(last_legal)], transcripts="t.jsonl")
    assert resumed.margins.tolist() == sample.margins.tolist()
    both = lines("t.jsonl")
    assert both[: len(old)] == old and len(both) == 2 * len(old)
    assert old[0].keys() < both[-1].keys()
    assert old[0]["attempts"][0].keys() < both[-1]["attempts"][0].keys()


@pytest.mark.slow
def test_a_result_names_its_model_and_refuses_another(monkeypatch):
    with serving(monkeypatch) as server:
        result = begin(text_agent(ChatModel("one", temperature=0)), 1, out="run.json")
        assert result.names[0] == "llm=one" and "temperature" in Path("run.json").read_text()
        server.requests.clear()
        assert arena.resume("run.json", [text_agent(ChatModel("one", temperature=0))]).complete
        for other in (
            text_agent(ChatModel("two", temperature=0)),
            text_agent(ChatModel("one", temperature=1)),
            text_agent(ChatModel("one", temperature=0), retries=3),
        ):
            with pytest.raises(ValueError, match="another agent"):
                arena.resume("run.json", [other])
        assert not server.requests


def test_a_model_inside_another_agent_is_checked_for_nothing():
    model = Model()

    def mine(rules, seed):
        return text_agent(model)(rules, seed)

    begin(mine, out="run.json")
    model.budget = len(model.paid)
    assert arena.resume("run.json", [mine]).complete
    model.identity = "another model"
    with pytest.raises(ValueError, match="another agent"):
        arena.resume("run.json", [mine])


def test_an_agent_that_met_a_model_is_checked_for_nothing():
    model, plays = Model(), [Careless]
    agents = [lambda rules, seed: make_agent(plays[0], rules, seed), text_agent(model)]
    begin(agents[0], opponent=agents[1], out="run.json")
    model.budget = len(model.paid)
    assert arena.resume("run.json", agents).complete
    plays[0] = "random"
    with pytest.raises(ValueError, match="another agent"):
        arena.resume("run.json", agents)


def test_an_agent_that_no_seed_decides_must_state_its_identity():
    seeds = iter(range(100))

    def mine(rules, seed):
        return make_agent("random", rules, next(seeds))

    result = arena.play([mine, "greedy"], QUICK, 10, luck=False, out="run.json")
    old = result.to_dict()["agents"][0]["signature"]
    with pytest.raises(ValueError, match=f"no seed decides.*set identity = '{old}'"):
        arena.resume("run.json", [mine])
    mine.identity = old
    assert arena.resume("run.json", [mine]).complete
    mine.identity = "another"
    with pytest.raises(ValueError, match="another agent"):
        arena.resume("run.json", [mine])


@pytest.mark.parametrize("draw", [lambda: random.randrange(9999), lambda: np.random.randint(9999)])
def test_an_agent_that_draws_from_a_global_generator_is_known_by_its_play(draw):
    def mine(rules, seed):
        return make_agent(Path("weights").read_text(), rules, draw())

    Path("weights").write_text("random")
    before = random.getstate(), np.random.get_state()[2]
    arena.play([mine, "greedy"], QUICK, 10, luck=False, out="run.json")
    assert before == (random.getstate(), np.random.get_state()[2])
    draw()
    assert arena.resume("run.json", [mine]).complete
    Path("weights").write_text("greedy")
    with pytest.raises(ValueError, match="another agent"):
        arena.resume("run.json", [mine])


@pytest.mark.slow
def test_one_name_on_another_server_is_another_model(monkeypatch):
    with serving(monkeypatch):
        old = begin("llm=m", 1, out="run.json").to_dict()["agents"][0]["signature"]
        first = slow_signature("llm=m")
        with serving(monkeypatch):
            assert slow_signature("llm=m") != first  # which names the folder of a rating
            with pytest.raises(ValueError, match="another agent"):
                arena.resume("run.json", ["llm=m"])
            moved = ChatModel("m")
            moved.identity = old
            assert arena.resume("run.json", [text_agent(moved)]).complete


def test_the_transcripts_name_the_model_that_replied(monkeypatch):
    def reply(prompt):
        body = {"model": "big-70b", "choices": [{"message": {"content": last_legal(prompt)}}]}
        return 200, json.dumps(body).encode()

    with serving(monkeypatch) as server:
        server.reply = reply
        begin("llm=alias", 1, transcripts="t.jsonl")
    assert {call["model"] for line in lines("t.jsonl") for call in line["attempts"]} == {"big-70b"}


def cut_to(blocks, path="run.json"):
    stored = json.loads(Path(path).read_text())
    Path(path).write_text(json.dumps(stored | {"blocks": stored["blocks"][:blocks]}))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("blocks", "whole", "more"), [(0, 0, 9), (0, 30, 0), (1, 200, 70), (2, 550, 5)]
)
def test_a_killed_run_goes_on_with_its_own_records(blocks, whole, more):
    arena.tournament(["greedy", "random", "random"], SHORT, 110, out="run.json", record="r.jsonl")
    all_lines = Path("r.jsonl").read_bytes().splitlines(keepends=True)
    Path("r.jsonl").write_bytes(b"".join(all_lines[:whole]) + all_lines[whole][:more])
    cut_to(blocks)
    arena.resume("run.json", record="r.jsonl")
    assert Path("r.jsonl").read_bytes() == b"".join(all_lines)


def test_a_run_goes_on_with_no_other_file_of_records():
    begin("random", 110, out="run.json")
    cut_to(1)
    begin("random", seed=1, record="other.jsonl")
    Path("notes.txt").write_text("my notes")
    for other in map(Path, ("other.jsonl", "notes.txt")):
        before = other.read_bytes()
        with pytest.raises(ValueError, match="something else than this run's matches"):
            arena.resume("run.json", record=other)
        assert other.read_bytes() == before
    arena.resume("run.json", record="rest.jsonl")
    assert sum(1 for _ in records.read("rest.jsonl")) == 20


def test_a_run_of_0_2_finds_its_moved_classes_and_their_old_versions():
    """The sample was played by the release, and then cut to its first block."""
    shutil.copy(SAMPLES / "arena-v1-classes.json", "run.json")
    variant = studies.except_that("greedy", never=lambda seen, mask: np.zeros_like(mask))
    resumed = arena.resume("run.json", [ExpertAgent, variant])
    meant = arena.play(["expert-v0", "greedy"], resumed.rules, 101, luck=False)
    assert resumed.margins.tolist() == meant.margins.tolist()
    cut_to(1)
    assert (
        arena.resume("run.json", [ExpertAgent, variant]).margins.tolist() == meant.margins.tolist()
    )
    new = arena.play([ExpertAgent, "greedy"], resumed.rules, 101, luck=False, out="new.json")
    cut_to(1, "new.json")
    assert arena.resume("new.json", [ExpertAgent]).margins.tolist() == new.margins.tolist()
    assert new.margins.tolist() != meant.margins.tolist()


def test_an_edited_ask_is_refused_unless_it_states_the_old_identity():
    def asking(model):
        return lambda prompt: model and last_legal(prompt)

    old = begin(text_agent(asking("one")), 1, out="run.json").to_dict()["agents"][0]["signature"]
    assert arena.resume("run.json", [text_agent(asking("one"))]).complete
    edited = asking("two")
    with pytest.raises(ValueError, match=f"set identity = '{old}'"):
        arena.resume("run.json", [text_agent(edited)])
    edited.identity = old
    assert arena.resume("run.json", [text_agent(edited)]).complete


@pytest.mark.parametrize(
    ("old", "new", "is_alike"),
    [
        ('"small"', '"large"', False),
        ("0.5", "0.7", False),
        ("Be brief", "Think", False),
        ("top=1", "top=2", False),
        ("strip", "upper", False),
        ('"big"', '"tiny"', False),
        ("[7, 8]", "[8, 7]", False),
        ("limit = 3", "limit = 4", False),
        ("host-a", "host-b", False),
        ("sk-inner", "sk-other", True),
        ("log = []", "log = [1]", True),
        ("cache = {}", "cache = {1: 2}", True),
        ("sk-one", "sk-two", True),
        ("calls = 0", "calls = 9", True),
        ("DEALS = 20", "DEALS = 40", True),
        ("def ask", "# A comment.\n\ndef ask", True),
    ],
)
def test_a_signature_follows_what_an_agent_plays_by(old, new, is_alike):
    source = """
MODEL = "small"; HEAT = 0.5; API_KEY = "sk-one"; calls = 0; DEALS = 20
def framed(prompt): return "Be brief" + prompt.strip()
config = {"model": {"size": "big"}, "api_key": "sk-inner"}; stops = [7, 8]; limit = 3
BASE_URL = "host-a"; log = []; cache = {}
def ask(prompt, top=1):
    global calls
    calls += 1
    log.append(prompt)
    cache[framed(prompt)] = send(MODEL, HEAT, API_KEY, top, config, stops, limit, BASE_URL)
    return cache[framed(prompt)]
"""

    def signature(text):
        exec(text, module := {"__name__": "mine"})
        return signature_of(functools.partial(module["ask"]))

    assert (signature(source) == signature(source.replace(old, new))) == is_alike


@pytest.mark.slow
def test_the_command_keeps_a_models_run_unasked_and_ignores_no_flag(monkeypatch, capsys):
    words = "arena llm=m greedy --rule rounds=1 --rule max_turns=2 --no-luck --deals 1"
    with serving(monkeypatch):
        assert main(words.split()) == 0
        (kept,) = Path().glob("arena-*.json")
        assert f"--resume {kept}" in capsys.readouterr().err
        for flag, refusal in (("--jobs=2", "leave out jobs"), ("--transcripts=t", "is finished")):
            assert main(["arena", f"--resume={kept}", flag]) == 2
            assert refusal in capsys.readouterr().err
