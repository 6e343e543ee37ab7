"""A run's matches, played on several threads."""

import threading
from collections import Counter

import numpy as np
import pytest

from paynme_agents import make_agent
from paynme_training.tables import Tables
from support.small import tiny


def steps_of(tables, count=40):
    rng = np.random.default_rng(0)
    tables.reset(rng)
    for _ in range(count):
        tables.move((rng.random(tables.step.action_mask.shape) * tables.step.action_mask).argmax(1))
        yield tables.step


def test_each_row_is_its_own_matchs_position_and_every_match_moves():
    tables = Tables(tiny(opponent="self", num_envs=30, also=["players=3"]), threads=4)
    assert len(tables.envs) > 4 and tables.num_envs == 30
    before = None
    for step in steps_of(tables, 3):
        games = [(env, env.game(row)) for env in tables.envs for row in range(env.num_envs)]
        shown = [env._features(game.observe(game.player)) for env, game in games]
        assert (step.observation == shown).all()
        assert (step.action_mask == [game.action_mask() for _, game in games]).all()
        assert step.seat.tolist() == [game.player for _, game in games]
        now = [game.snapshot() for _, game in games]
        assert len(set(now)) == 30 and set(now).isdisjoint(before or ())
        before = now


def test_threads_give_the_same_steps_again():
    runs = []
    for _ in range(2):
        tables = Tables(tiny(reward="match", also=["players=3"]), threads=4)
        tables.set_opponent(["self", "greedy", "random"], [2, 1, 1])
        runs.append(list(steps_of(tables)))
    assert any(step.rewards.any() for step in runs[0])
    for first, second in zip(*runs, strict=True):
        assert all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize("threads", [1, 4])
def test_every_opponent_is_met_in_its_share_of_the_matches(threads):
    asked, lock = Counter(), threading.Lock()

    def counted(name):
        class Counted:
            def __init__(self, rules, seed):
                self.agent = make_agent("greedy", rules)

            def act(self, observation, action_mask):
                with lock:
                    asked[name] += len(observation)
                return self.agent.act(observation, action_mask)

        return Counted

    shares = {"self": 0.4, "often": 0.35, "seldom": 0.05, "never": 0, "sometimes": 0.2}
    tables = Tables(tiny(num_envs=4000, batch_size=4000, steps=32_000), threads=threads)
    tables.set_opponent(["self", *map(counted, list(shares)[1:])], list(shares.values()))
    tables.reset(np.random.default_rng(0))
    alone = np.concatenate([env.holds.all(axis=1) for env in tables.envs]).mean()
    met = {name: asked[name] / asked.total() * (1 - alone) for name in shares} | {"self": alone}
    assert met == pytest.approx(shares, abs=0.03) and "never" not in asked
