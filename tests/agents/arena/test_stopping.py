"""Agents that fail, Ctrl-C, and going on from a file."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

from paynme_agents import arena, make_agent
from paynme_env import cards, records
from support import entrants
from support.entrants import QUICK, Careless, every_game, figures

NAMES = ["mine", "greedy"]


def answering(answer):
    class Wrong(Careless):
        def act(self, observation, action_mask):
            return answer(super().act(observation, action_mask), action_mask)

    return Wrong


@every_game
@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda actions, mask: actions[:, None], r"returned int64 of shape \(\d+, 1\)"),
        (lambda actions, mask: actions[0], r"returned int64 of shape \(\)"),
        (lambda actions, mask: actions * 1.0, "returned float64"),
        (lambda actions, mask: None, "returned None"),
        (lambda actions, mask: [[0], [0, 1]], r"returned \[\[0\], \[0, 1\]\]"),
        (lambda actions, mask: ["draw stock"] * len(mask), "returned .'draw stock'"),
        (lambda actions, mask: mask.argmin(axis=1), "illegally: .*must draw first"),
        (lambda actions, mask: actions * 0 - 1, "illegally: .*-1"),
        (lambda actions, mask: np.full(len(mask), 2**64 - 1, "u8"), "illegally"),
        (lambda actions, mask: 1 / 0, r"raised ZeroDivisionError.*test_stopping.py, line \d+"),
        (lambda actions, mask: sys.exit(0), "raised SystemExit"),
    ],
)
def test_a_failure_names_the_agent_the_seed_and_the_position(short, answer, words):
    with pytest.raises(arena.AgentError, match=f"agent 'mine' .*{words}") as caught:
        arena.play([answering(answer), "greedy"], short(), 3, seed=8, names=NAMES)
    game, message = caught.value.game, str(caught.value)
    assert caught.value.agent == "mine"
    assert f"arena seed 8: match seed {game.seed}" in message
    assert f"seat {game.player}, hand {cards.text(game.snapshot().hands[game.player])}" in message
    assert caught.value.result.deals == 0
    assert "0 of 3" in str(caught.value.result)


def test_an_error_is_kept_and_the_agent_is_not_asked_again():
    errors = []

    class Fussy(Careless):
        def act(self, observation, action_mask):
            assert not errors
            if (QUICK.decode(observation).hand[:, cards.JOKER] == 2).any():
                errors.append(KeyError("two jokers"))
                raise errors[0]
            return super().act(observation, action_mask)

    with pytest.raises(arena.AgentError, match=r"was given \d+ positions") as caught:
        arena.play(["greedy", Fussy], QUICK, 100)
    assert [caught.value.__cause__] == errors
    assert "two jokers" in pickle.loads(pickle.dumps(caught.value)).traceback


@pytest.mark.parametrize("factory", [lambda rules, seed: 1 / 0, lambda rules, seed: 7, lambda: 7])
def test_a_factory_that_fails(factory):
    with pytest.raises(arena.AgentError, match="agent 'mine' could not be made with seed"):
        arena.play([factory, "greedy"], QUICK, 3, names=NAMES)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "stop"),
    [(entrants.fails_once, arena.AgentError), (entrants.interrupted_once, arena.Interrupted)],
)
def test_a_run_that_stops_keeps_its_matches_and_resumes(agent, stop):
    agents, options = ["greedy", agent, "random"], {"names": list("abc"), "seed": 2}
    with pytest.raises(stop) as caught:
        arena.tournament(agents, QUICK, 250, out="run.json", record="first.jsonl", **options)
    kept = caught.value.result
    assert (kept.deals, kept.complete) == (100, False)
    assert arena.load("run.json").to_dict() == kept.to_dict()

    resumed = arena.resume("run.json", [agent], record="rest.jsonl")
    whole = arena.tournament(agents, QUICK, 250, record="whole.jsonl", **options)
    assert figures(resumed) == figures(whole) == figures(arena.load("run.json"))
    assert np.array_equal(kept.margins, whole.margins[:100])
    parts = Path("first.jsonl").read_text() + Path("rest.jsonl").read_text()
    assert parts == Path("whole.jsonl").read_text()
    assert sum(1 for _ in records.read("first.jsonl")) == 600


def test_a_file_never_makes_code_run(tmp_path, monkeypatch):
    with pytest.raises(arena.AgentError):
        arena.play([entrants.fails_once, "greedy"], QUICK, 300, out="run.json")
    monkeypatch.syspath_prepend(tmp_path)
    Path("planted.py").write_text("open('ran', 'w').close()")
    text = Path("run.json").read_text().replace("support.entrants:fails_once", "planted:make")
    Path("run.json").write_text(text)
    assert arena.load("run.json").deals == 200
    with pytest.raises(ValueError, match=r"'planted:make'.*name it again"):
        arena.resume("run.json")
    with pytest.raises(ValueError, match="has no agent"):
        arena.resume("run.json", [Careless])
    assert Path("run.json").read_text() == text
    Path("run.json").write_text(text.replace("planted:make", f"{tmp_path}@planted:make"))
    with pytest.raises(ValueError, match="name it again"):
        arena.resume("run.json")
    assert not Path("ran").exists()


@pytest.mark.parametrize("option", ["out", "record"])
def test_no_matches_are_overwritten(option):
    Path("old").write_text("matches")
    with pytest.raises(ValueError, match="old exists"):
        arena.play(["greedy", "random"], QUICK, 1, **{option: "old"})
    assert Path("old").read_text() == "matches"


def test_factories_that_share_a_name_are_resumed_in_their_order():
    agents = [
        lambda *given: entrants.fails_once(*given),
        lambda *given: make_agent("random", *given),
    ]
    with pytest.raises(arena.AgentError):
        arena.play(agents, QUICK, 210, out="run.json")
    with pytest.raises(ValueError, match="name it that often"):
        arena.resume("run.json", agents[:1])
    assert figures(arena.resume("run.json", agents)) == figures(arena.play(agents, QUICK, 210))
