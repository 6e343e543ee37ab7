"""How often a review accuses a player who follows the coach, into results/coach.json.

    python benchmarks/coach.py [GAME...]

Each player meets `expert` for whole rounds, until it has made enough decisions. Times are the
processor's, with the kernels compiled.
"""

import itertools
import sys
import time

from common import SEED, save
from paynme_agents import make_agent
from paynme_agents.coach import Coach
from paynme_agents.review import review
from paynme_env import GAMES, Game

DECISIONS, DEALS = 300, 1024


def scripted(name, rules):
    agent = make_agent(name, rules, SEED)
    return lambda game: agent.act(game.observe(game.player)[None], game.action_mask()[None])[0]


def follower(first_hints):
    """Its hints' deals have other seeds than the review's."""

    def choose(game):
        start = time.process_time()
        coach = Coach(game.rules, game.observe(game.player), SEED + len(first_hints))
        hint = coach.sharpen(0)
        first_hints.append(time.process_time() - start)
        while hint.deals < DEALS and not hint.done:
            hint = coach.sharpen(0)
        return hint.moves[0].action

    return choose


def matches(rules, player, wanted):
    """Records of the player in seat 0. The last may stop after any round."""
    players, decisions = (player, scripted("expert", rules)), 0
    for seed in itertools.count(SEED):
        game = Game(rules, seed)
        while not (game.done or (game.round_done and decisions >= wanted)):
            decisions += game.player == 0 and len(game.legal_actions()) > 1
            game.step(players[game.player](game))
        yield game.record()
        if decisions >= wanted:
            return


def reviewed(rules, player, wanted=DECISIONS):
    records = list(matches(rules, player, wanted))
    start = time.process_time()
    reviews = [review(record) for record in records]
    return {
        "seconds": time.process_time() - start,
        "decisions": sum(found.decisions for found in reviews),
        "mistakes": sum(found.confirmed for found in reviews),
        "points": abs(sum(found.skill for found in reviews)),
    }


if __name__ == "__main__":
    for name in sys.argv[1:] or GAMES:
        rules, first_hints = GAMES[name](), []
        reviewed(rules, follower([]), 1)  # compiles
        figures = {
            "deals": DEALS,
            "follower": reviewed(rules, follower(first_hints)),
            "greedy": reviewed(rules, scripted("greedy", rules)),
            "slowest_first_hint": max(first_hints),
        }
        save("coach", f"{name} review", figures)
        print(name, figures)
