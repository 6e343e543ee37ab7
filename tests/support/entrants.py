"""Agents for the arena's tests, good and bad, and short matches to try them on."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest

from paynme_agents import make_agent
from paynme_env import PayMeRules, RummyRules

QUICK = PayMeRules(rounds=(3,))
SHORT = {
    "pay-me": lambda players=2: PayMeRules(players, rounds=(2, 6)),
    "rummy": lambda players=2: RummyRules(players, target=60, max_rounds=3, max_turns=25),
}
every_game = pytest.mark.parametrize("short", SHORT.values(), ids=SHORT)


def figures(result):
    """Everything in a result, or in its JSON, but the timings."""
    summary = result if isinstance(result, dict) else result.to_dict()
    untimed = [agent | {"seconds_per_move": None} for agent in summary["agents"]]
    return summary | {"agents": untimed}


class Careless:
    """`greedy`, except that it overlooks half of the face-up cards that it wants."""

    def __init__(self, rules, seed):
        self.greedy, self.rng = make_agent("greedy", rules), np.random.default_rng(seed)

    def act(self, observation, action_mask):
        actions = self.greedy.act(observation, action_mask)
        return np.where((actions == 1) & (self.rng.random(len(actions)) < 0.5), 0, actions)


def counted(name):
    """How often this has been called with the name, in any process."""
    with (Path(os.environ["ARENA_TEST_FOLDER"]) / name).open("ab", buffering=0) as file:
        file.write(b".")
        return file.tell()


def kills_a_worker(rules, seed):
    if counted("kills") == 2:
        os.kill(os.getpid(), signal.SIGKILL)
    return Careless(rules, seed)


def kills_every_worker(rules, seed):
    os.kill(os.getpid(), signal.SIGKILL)


def fails_once(rules, seed):
    """The third one made plays an action that does not exist."""
    agent = Careless(rules, seed)
    if counted("fails") == 3:
        agent.act = lambda observation, action_mask: np.full(len(observation), 9999)
    return agent


def interrupted_once(rules, seed):
    if counted("interrupts") == 3:
        signal.raise_signal(signal.SIGINT)
    return Careless(rules, seed)


def chatty(rules, seed):
    print("hello from an agent")
    return Careless(rules, seed)
