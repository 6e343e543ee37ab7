"""`on_fault="random"`."""

import functools
import itertools

import numpy as np
import pytest

from paynme_agents import arena, make_agent
from paynme_agents.greedy import GreedyAgent
from paynme_env import records
from support.entrants import QUICK, every_game, figures


class Clumsy:
    """`greedy`, but `wrong(actions)` spoils each fifth answer. `spoilt` counts those moves."""

    def __init__(self, wrong, spoilt, rules, seed):
        self.greedy, self.wrong, self.spoilt = make_agent("greedy", rules), wrong, spoilt
        self.calls = itertools.count()

    def act(self, observation, action_mask):
        actions = self.greedy.act(observation, action_mask)
        if next(self.calls) % 5:
            return actions
        self.spoilt.append(len(actions))
        return self.wrong(action_mask)


WRONG = {
    "illegal": lambda mask: mask.argmin(axis=1),
    "waits": lambda mask: np.full(len(mask), -1),
    "huge": lambda mask: np.full(len(mask), 2**63, "u8"),
    "none": lambda mask: None,
    "raises": lambda mask: 1 / 0,
}


@pytest.mark.slow
@every_game
@pytest.mark.parametrize("wrong", WRONG.values(), ids=WRONG)
def test_each_fault_is_counted_and_replaced_by_a_legal_move(short, wrong):
    spoilt = []
    agents = ["greedy", functools.partial(Clumsy, wrong, spoilt)]
    result = arena.play(agents, short(), 3, on_fault="random", out="run.json", record="all.jsonl")
    assert [agent["faults"] for agent in result.to_dict()["agents"]] == [0, sum(spoilt)]
    assert len(list(records.read("all.jsonl"))) == 6 and "faults" in str(result)
    assert figures(arena.load("run.json")) == figures(result)
    spoilt.clear()
    assert figures(arena.play(agents, short(), 3, on_fault="random")) == figures(result)


def test_only_the_illegal_row_is_replaced():
    class FirstRowWrong(GreedyAgent):
        calls = 0

        def act(self, observation, action_mask):
            FirstRowWrong.calls += 1
            return np.append(-5, super().act(observation, action_mask)[1:])

    result = arena.play([FirstRowWrong, "greedy"], QUICK, 20, on_fault="random", luck=False)
    assert result.to_dict()["agents"][0]["faults"] == FirstRowWrong.calls


def test_a_run_that_stopped_at_a_fault_can_go_on_forgiving():
    agents = [functools.partial(Clumsy, WRONG["illegal"], []), "greedy"]
    with pytest.raises(arena.AgentError):
        arena.play(agents, QUICK, 3, out="run.json")
    assert arena.resume("run.json", agents, on_fault="random").complete
    with pytest.raises(ValueError, match="must go on so"):
        arena.resume("run.json", agents, on_fault="stop")
    with pytest.raises(ValueError, match="on_fault must be"):
        arena.play(agents, QUICK, 3, on_fault="ignore")
