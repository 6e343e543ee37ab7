"""The released agents' moves, and the numbers that released weights were fitted to, never change.

The samples were written by the first release. There is no switch to write them again.
"""

import functools
import hashlib
import json

import numpy as np
import pytest

from paynme_agents import arena, make_agent
from paynme_agents.expert import ExpertAgent
from paynme_agents.holding import HoldingAgent
from paynme_agents.playouts import play_outs
from paynme_agents.search import SearchAgent
from paynme_agents.trained import champion
from paynme_env import BatchEnv, PayMeRules, RummyRules
from paynme_env.features import SolverFeatures
from support.paths import SAMPLES

SAMPLE = SAMPLES / "released" / "moves.json"
TABLES = {
    "pay-me-2": PayMeRules(rounds=(1, 4, 7, 11)),
    "pay-me-4": PayMeRules(players=4, rounds=(2, 9), ace_high=True, reshuffles=1),
    "pay-me-7": PayMeRules(players=7, rounds=(5,), wild_as_natural=False),
    "rummy-2": RummyRules(max_rounds=3, max_turns=40),
    "rummy-4": RummyRules(players=4, max_rounds=2, max_turns=15),
}


@functools.cache
def positions(table):
    """Observations and masks from matches of `greedy` with some random moves."""
    rules, rng = TABLES[table], np.random.default_rng(5)
    env, greedy, rows = BatchEnv(rules, 12), make_agent("greedy", rules), []
    step = env.reset(2024)
    while not step.done.all():
        rows.append((step.observation[~step.done], step.action_mask[~step.done]))
        actions = greedy.act(step.observation, step.action_mask)
        actions = np.where(rng.random(12) < 0.25, env.random_actions(rng), actions)
        step = env.step(np.where(step.done, -1, actions))
    return tuple(map(np.concatenate, zip(*rows, strict=True)))


def digest(array):
    return hashlib.sha256(np.ascontiguousarray(array).tobytes()).hexdigest()[:16]


def moves(factory, every=1):
    def played(table):
        observations, masks = (part[::every] for part in positions(table))
        return " ".join(map(str, factory(TABLES[table], 3).act(observations, masks)))

    return played


def features(table):
    return digest(SolverFeatures(TABLES[table], lookahead=True)(positions(table)[0]).round(3))


def played_out(table):
    rows = positions(table)[0][5::97]
    return digest(
        np.concatenate([play_outs(TABLES[table], r, 8, infer=True).points.ravel() for r in rows])
    )


def luck(table):
    rules = TABLES[table]
    result = arena.play(["greedy", *["random"] * (rules.players - 1)], rules, 4, seed=9)
    return " ".join(f"{margin:.1f}" for margin in result.adjusted_margins[:, 0])


expert, search = (functools.partial(kind, version=0) for kind in (ExpertAgent, SearchAgent))
PINS = {
    "expert": moves(expert),
    "expert, unwatchful": moves(functools.partial(expert, watch=False, wait=2), every=3),
    "search": moves(search, every=61),
    "search, small": moves(functools.partial(search, play_outs=200, infer=False), every=11),
    "features": features,
    "play-outs": played_out,
    "luck": luck,
}


@pytest.mark.slow
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("pin", PINS)
def test_it_is_as_released(pin, table):
    assert PINS[pin](table) == json.loads(SAMPLE.read_text())[table][pin]


@pytest.mark.slow
@pytest.mark.parametrize("table", TABLES)
def test_the_champion_is_as_released_but_for_ties(table):
    """Between cards that its features do not tell apart, the processor's rounding decides."""
    released = np.array(json.loads(SAMPLE.read_text())[table]["champion"].split(), int)
    agent, rows = champion(TABLES[table], version=0), np.arange(len(released))
    played, (chances, _) = agent.act(*positions(table)), agent.evaluate(*positions(table))
    assert chances[rows, released] == pytest.approx(chances[rows, played], rel=1e-5)
    assert np.mean(played != released) < 0.01


@pytest.mark.slow
def test_search_v1_departs_from_its_champion_as_released():
    """Another processor's rounding may change a few."""
    released = {33: 42, 44: 29, 94: 22, 101: 3, 118: 25, 159: 265, 168: 0, 223: 1, 231: 42, 262: 15}
    rules, seen = TABLES["rummy-2"], [part[: 5 * 280 : 5] for part in positions("rummy-2")]
    expected = champion(rules, version=1).act(*seen)
    expected[list(released)] = list(released.values())
    assert (SearchAgent(rules, 3, version=1).act(*seen) != expected).sum() <= 2


def test_the_holding_agent_is_as_released():
    assert moves(HoldingAgent)("rummy-2") == json.loads(SAMPLE.read_text())["rummy-2"]["holding"]
