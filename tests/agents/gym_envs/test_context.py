"""Opponents that read the history, in the Gymnasium environments."""

import copy
import functools
import pickle

import gymnasium
import numpy as np
import pytest

from paynme_agents._core import seats
from paynme_env import Game, PayMeRules, RummyRules
from support.gym import make
from support.readers import Reader

TABLES = [PayMeRules(players=3, rounds=(1, 2), max_turns=2), RummyRules(max_rounds=2, max_turns=2)]
every_game = pytest.mark.parametrize("rules", TABLES, ids=lambda rules: rules.game)


class StatefulReader(Reader):
    stateful = True


def step(envs):
    return envs.step(envs.action_masks().argmax(1))


def told(rules, deals, finished):
    """Checks that each story is the start of a match's history, and gives how many are whole."""
    whole = 0
    for events in finished:
        seed, seat = deals[events[0]]
        game = Game(rules, seed)
        for event in events:
            if event.action is not None:
                game.step(event.action)
        assert events == game.events(seat)
        whole += game.done
    return whole


@pytest.mark.slow
@every_game
@pytest.mark.parametrize("kind", [Reader, StatefulReader])
@pytest.mark.parametrize("seed", [5, [1, 2, 3]])
@pytest.mark.parametrize("keywords", [{}, {"episode": "round"}, {"max_episode_steps": 3}])
def test_the_events_add_up_to_each_seats_history(rules, kind, seed, keywords):
    finished, deals = [], {}
    reader = functools.partial(kind, finished=finished)
    envs = make(rules, gymnasium.make_vec, num_envs=3, opponent="greedy", **keywords)
    envs.reset(seed=seed)
    envs.set_opponent(reader)
    before = {env.game.seed for env in envs.envs}
    for move in range(40):
        if move == 25:
            envs.reset(options={"reset_mask": np.array([False, True, False])})
        else:
            step(envs)
        for env in envs.envs:
            for seat in (
                set(range(rules.players)) - {env.seat} if env.game.seed not in before else ()
            ):
                deal = Game(rules, env.game.seed).events(seat)[0]
                deals[deal] = env.game.seed, seat
    envs.set_opponent("greedy")
    envs.reset(seed=0)
    seen = [events for events in finished if events[0] in deals]  # less those dealt again
    assert len({events[0] for events in seen}) == len(seen)
    assert len(seen) == len(deals) or kind is StatefulReader  # which is made for its first move
    assert seen and (told(rules, deals, seen) or "max_episode_steps" in keywords)


def test_a_match_that_is_dealt_again_is_finished_too():
    finished, rules = [], RummyRules(players=6, max_rounds=1)
    reader = functools.partial(Reader, finished=finished)
    make(rules, gymnasium.make_vec, num_envs=2000, opponent=reader).reset(seed=0)
    assert finished
    assert all(events[-1].result and events[0].action is None for events in finished)


@every_game
def test_one_agent_is_asked_for_many_matches_and_copies_go_on_alike(rules):
    made = []

    class Counting(Reader):
        rows = 0

        def act(self, observation, action_mask, context):
            made.append(self)
            self.rows = max(self.rows, len(observation))
            return super().act(observation, action_mask, context)

    make(rules, gymnasium.make_vec, num_envs=16, opponent=Counting).reset(seed=0)
    assert len(set(made)) == 1 and made[0].rows > 1

    envs = make(rules, gymnasium.make_vec, num_envs=3, opponent=Reader)
    envs.reset(seed=0)
    step(envs)
    stories = []
    for each in (copy.deepcopy(envs), pickle.loads(pickle.dumps(envs)), envs):
        for _ in range(12):
            step(each)
        stories.append(each._seating.dealers.of(0).players[0].agent.finished)
    assert stories[0] == stories[1] == stories[2] != []


def test_a_reset_recovers_from_a_finish_that_fails():
    class Failing(Reader):
        def finish(self, context):
            raise OSError("no room")

    env = make(TABLES[0], opponent=Failing).unwrapped
    first, _ = env.reset(seed=0)
    with pytest.raises(OSError, match="no room"):
        env.reset()
    assert (env.reset(seed=0)[0] == first).all()


def test_nothing_is_noted_if_nobody_reads(monkeypatch):
    monkeypatch.setattr(seats, "Chronicle", None)
    envs = make(TABLES[0], gymnasium.make_vec, num_envs=2, opponent=["greedy", "random"])
    envs.reset(seed=0)
    assert any(step(envs)[2].any() for _ in range(20))
