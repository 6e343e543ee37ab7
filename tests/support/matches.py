"""Matches to record, draw and replay."""

import random

import pytest

from paynme_agents import make_agent
from paynme_env import Game, PayMeRules, RummyRules

SHORT = [PayMeRules(players=3, rounds=(2, 5)), RummyRules(players=3, max_rounds=2, max_turns=12)]
EVERY_TABLE = [
    *(PayMeRules(players=n, rounds=(11, 1), max_turns=4) for n in range(2, 9)),
    *(RummyRules(players=n, max_rounds=2, max_turns=4) for n in range(2, 7)),
]


def label(rules):
    return f"{rules.game}-{rules.players}"


every_game = pytest.mark.parametrize("rules", SHORT, ids=label)
every_table = pytest.mark.parametrize("rules", EVERY_TABLE, ids=label)


def positions(rules, seed=0, wander=0.1):
    """One game at each point of a match of `greedy` players who sometimes play at random."""
    game, greedy, rng = Game(rules, seed), make_agent("greedy", rules), random.Random(seed)
    yield game
    while not game.done:
        best = greedy.act(game.observe(game.player)[None], game.action_mask()[None])[0]
        game.step(rng.choice(game.legal_actions()) if rng.random() < wander else best)
        yield game


def played(rules, seed=0, moves=None):
    for game in positions(rules, seed):
        if len(game.history) == moves:
            break
    return game
