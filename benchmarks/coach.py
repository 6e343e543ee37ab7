"""How quick and how good the hints are, and whom a review accuses, into results/coach.json.

    python benchmarks/coach.py [GAME...] [--scale N]

Every player meets the champion. Times are the processor's, with the kernels compiled.

Hints are too slow to play the thousands of matches that would show their follower's win rate. But
the champion against itself wins half. So the follower wins half, plus what its departures from the
champion's moves gain in a match. It takes seat 0 in rounds drawn from the champion's own matches.
Each departure is measured on the real hands, which the hint did not see: the champion plays both
moves to the round's end, many times, and the totals are turned into chances of winning.
"""

import argparse
import itertools
import time

import numpy as np

from common import SEED, save
from paynme_agents import estimates, make_agent
from paynme_agents._judge import Judge
from paynme_agents.advice import Ranking, advise
from paynme_agents.coach import Coach, sharpen
from paynme_agents.playouts import Decision
from paynme_agents.review import review
from paynme_env import GAMES, Game
from paynme_env.batch import batch_at, states_of
from search_gain import true_gain

ROUNDS = {"pay-me": 66, "rummy": 60, "gin": 80}  # the follower's, drawn from so many `MATCHES`
MATCHES = 24
REVIEWED, TIMED = {"champion": 1200, "greedy": 150}, 100  # decisions
UNSEEN = 0.01  # the interval allows for one more departure, which costs at least so much chance


def move_of(agent, game):
    return int(agent.act(game.observe(game.player)[None], game.action_mask()[None])[0])


# The follower


def hinted(game, seed):
    """The first move of a `Coach`'s finished hint, without the deals that cannot change it."""
    decision = Decision(game.rules, game.observe(game.player), pile=game.snapshot().pile)
    ranking = Ranking(decision, seed)
    for deals in (32, 64):  # the first looks, after which most moves are out of contention
        if len(ranking.contenders) > 1:
            ranking.play_to(deals)
    while len(ranking.contenders) > 1 and not sharpen(ranking):
        pass
    return ranking.moves()[0].action


def round_starts(champion, seeds):
    for seed in seeds:
        game = Game(champion.rules, seed)
        while not game.done:
            yield game.copy()
            game.step(move_of(champion, game))
            while not game.round_done:
                game.step(move_of(champion, game))


def follow(game, champion, rng):
    """Play a round by the hints. For each decision, yields its gain, or None if it is no other."""
    while True:
        move = own = move_of(champion, game)
        if game.player == 0 and len(game.legal_actions()) > 1:
            move = hinted(game, int(rng.integers(2**62)))
            position = states_of(batch_at(game))[0], game.observe(0)
            yield None if move == own else true_gain(Judge(champion), *position, (move, own), rng)
        game.step(move)
        if game.round_done:
            return


def follower(rules, rounds, matches, first_seed):
    champion, rng = make_agent("champion", rules), np.random.default_rng(first_seed)
    starts = list(round_starts(champion, range(first_seed, first_seed + matches)))
    drawn = rng.choice(len(starts), rounds, replace=False)
    followed = [list(follow(starts[i], champion, rng)) for i in drawn]
    gains = [[found for found in own if found is not None] for own in followed]
    in_a_round, in_a_match = np.array([sum(own, 0.0) for own in gains]), len(starts) / matches
    rates, unseen = 0.5 + in_a_match * in_a_round, max(UNSEEN, *abs(in_a_round))
    return {
        "rounds": rounds,
        "decisions": sum(map(len, followed)),
        "departures": sum(map(len, gains)),
        "win_rate": rates.mean(),
        "win_rate_ci": estimates.mean_interval(rates, in_a_match * unseen, limits=(0.0, 1.0)),
    }


# First hints and reviews


def records_of(rules, name, wanted, first_seed):
    """A player's, in seat 0. The last may stop after any round."""
    players, decisions = [make_agent(own, rules, first_seed) for own in (name, "champion")], 0
    for seed in itertools.count(first_seed):
        game = Game(rules, seed)
        while not (game.done or (game.round_done and decisions >= wanted)):
            decisions += game.player == 0 and len(game.legal_actions()) > 1
            game.step(move_of(players[game.player], game))
        yield game.record()
        if decisions >= wanted:
            return


def first_hints(rules, first_seed):
    def seconds(observation):
        start = time.process_time()
        Coach(rules, observation).sharpen(0)
        return time.process_time() - start

    records = records_of(rules, "champion", TIMED, first_seed)
    turns = [game.observe(0) for own in records for game, *_ in own._moves() if game.player == 0]
    for observation in turns[:4]:  # these load the kernels
        seconds(observation), advise(rules, observation, deals=64)
    times = [seconds(observation) for observation in turns]
    return {"median": np.median(times), "slowest": max(times)}


def reviewed(rules, name, wanted, first_seed):
    records = list(records_of(rules, name, wanted, first_seed))
    start = time.process_time()
    reviews = [review(record) for record in records]
    return {
        "seconds": time.process_time() - start,
        "decisions": sum(found.decisions for found in reviews),
        "mistakes": sum(found.confirmed for found in reviews),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=list(GAMES))
    parser.add_argument("--scale", type=int, default=1, help="multiplies the samples, and the time")
    parser.add_argument("--seed", type=int, default=SEED)
    given = parser.parse_args()
    for name in given.games:
        rules, seed, scale, start = GAMES[name](), given.seed, given.scale, time.process_time()
        figures = {
            "seed": seed,
            "weights_sha256": make_agent("champion", rules).weights_sha256,
            "first_hint": first_hints(rules, seed),
            **{own: reviewed(rules, own, scale * n, seed) for own, n in REVIEWED.items()},
            "follower": follower(rules, scale * ROUNDS[name], scale * MATCHES, seed),
            "seconds": time.process_time() - start,
        }
        save("coach", f"{name} review", figures)
        print(name, figures, flush=True)
