"""Fit the weights of `expert` at Gin, and write its `expert-v0.json`.

    python tools/fit_gin_expert.py

An evolution strategy: each step tries one random change of all the weights, and its opposite, on
the same deals, and moves toward the better. The opponents are `greedy` and the weights so far, in
turn, and the measure is a round's margin. It never meets OpenSpiel's bot.
"""

import sys

import numpy as np

from paynme_agents._core.profile import profile_of, write_fitted
from paynme_agents.games.gin.players import SCRIPT, TERMS, WEIGHTS, expert_gin, greedy_gin
from paynme_env import GinRules
from paynme_env._core import engine
from paynme_env._core.compiler.jit import entry
from paynme_env._core.state import OVER
from paynme_env.rules import compiled

STEPS, ROUNDS, RATE = 2400, 600, 0.07
# Each term's first weight, and the size of a change that makes a difference.
START = {
    "deadwood": (-0.3, 0.12),
    "loose": (-0.5, 0.6),
    "next_deadwood": (-0.7, 0.12),
    "meld_chance": (5, 6),
    "knock_chance": (3, 3),
    "gin_chance": (5, 10),
    "outs": (0.5, 0.3),
    "outs_value": (0.02, 0.04),
    "partners": (0.1, 0.12),
    "gift_value": (0, 0.1),
    "gift_sure_melds": (-3, 2),
    "gift_half_melds": (-0.5, 0.6),
    "gift_melds": (-0.05, 0.08),
    "gift_likely_melds": (-0.05, 0.1),
    "take": (-2, 1.5),
    "take_melded": (5, 3),
    "take_forgone": (-1, 0.3),
    "knock": (6, 2.5),
    "knock_deadwood": (-0.3, 0.3),
    "knock_gin_chance": (-10, 15),
    "knock_rival_took": (0, 1),
}
ENGINE, OPTIONS, _ = compiled(GinRules(max_rounds=1))
begin, step = ENGINE.begin, ENGINE.step


@entry
def mean_margin(games, options, own, other, against_greedy, first_seed, rounds):
    game, total = games[0], 0.0
    for seed in range(first_seed, first_seed + rounds):
        begin(game, options[0], seed)
        while game.phase != OVER:
            if game.player and against_greedy:
                action = greedy_gin(game, options[0], other)
            else:
                action = expert_gin(game, options[0], other if game.player else own)
            step(game, options[0], action)
        total += engine.margin(game, options[0], 0)
    return total / rounds


def margin(own, other, against_greedy, first_seed, rounds=ROUNDS):
    settings = [np.concatenate([SCRIPT.settings()[:WEIGHTS], w.ravel()]) for w in (own, other)]
    games = np.zeros(1, ENGINE.state)
    return mean_margin(games, OPTIONS, *settings, against_greedy, first_seed, rounds)


def fit():
    rng = np.random.default_rng(0)
    weights = np.array([(START[term][0], 0.0) for term in TERMS])
    sizes = np.array([[START[term][1]] * 2 for term in TERMS])
    for number in range(STEPS):
        change = sizes * rng.standard_normal(weights.shape)
        tried = [weights + change, weights - change]
        better, worse = (margin(own, weights, number % 2 == 0, number * ROUNDS) for own in tried)
        weights += RATE * (1 - number / STEPS) * np.clip(better - worse, -2, 2) * change
        if number % 300 == 0:
            against_greedy = margin(weights, weights, True, STEPS * ROUNDS, 20_000)
            print(f"step {number}: {against_greedy:+.2f} against greedy", file=sys.stderr)
    return weights


if __name__ == "__main__":
    write_fitted(profile_of(GinRules()).folder / "expert-v0.json", TERMS, fit()[None])
