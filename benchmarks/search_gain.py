"""Measures `search` against the champion that it stands on, into results/search_gain.json.

    python benchmarks/search_gain.py [WORD ...]

It plays the tables whose names hold all the words. The search has one seat, and the champion has
the others. The wins are counted, but a search is too slow for a count to be sharp.

So they are also estimated. Wherever the search departs from the champion, the champion plays both
moves out to the end of the round, with the true hands and the stock shuffled. A model turns the
scores into chances of winning the match. The gains in a match, summed, are what the search adds to
the champion's fair share. The search has seen neither those hands nor those shuffles.
"""

import argparse
import time

import numpy as np

from common import SEED, save
from paynme_agents import estimates, make_agent
from paynme_agents._core.profile import profile_of
from paynme_agents._core.seats import Player, Table
from paynme_agents._core.simulator import HORIZON, is_shuffled
from paynme_agents._judge import Judge
from paynme_agents.registry import identify
from paynme_env import BatchEnv, GinRules, PayMeRules, RummyRules
from paynme_env._util.checks import MAX_SEED
from paynme_env.batch import states_of

VERSION = 2
TABLES = {  # the rules, and how many matches
    "gin": (GinRules(), 600),
    "rummy": (RummyRules(), 150),
    "pay-me": (PayMeRules(), 200),
}
SHUFFLES = 32


def true_gain(judge, state, observation, moves, rng):
    """Of seat 0's first move over the second, in its chance of winning, on the true hands."""
    dealt, guesses = state[None], judge.guesses(observation, SHUFFLES, 0)[0]
    if guesses is None or is_shuffled(guesses):
        dealt, size = np.repeat(dealt, SHUFFLES), dealt["stock_size"][0]
        dealt["stock"][:, :size] = rng.permuted(dealt["stock"][:, :size], axis=1)
        dealt["rng"] = rng.integers(MAX_SEED, size=SHUFFLES)
    own, other = judge.worths(dealt, np.array(moves), HORIZON).mean(axis=0)
    return own - other


class Measured(Table):
    """The search has seat 0. The first dealer is drawn, so no seat is better."""

    def __init__(self, rules, search, matches, seed):
        super().__init__(BatchEnv(rules, matches))
        self.env.reset(seed)
        champion = make_agent(f"champion-v{profile_of(rules).guides[VERSION].champion}", rules)
        self.seat(self.everyone, Player(champion))
        self.search, self.judge, self.rng = search, Judge(champion), np.random.default_rng(seed)
        self.gains, self.departures, self.seconds = np.zeros(matches), 0, []

    def choose(self, step):
        actions = super().choose(step)
        for match in np.flatnonzero((step.player == 0) & ~step.done):
            started = time.process_time()
            (own,) = self.search.act(step.observation[match, None], step.action_mask[match, None])
            self.seconds.append(time.process_time() - started)
            if own != actions[match]:
                position = states_of(self.env)[match], step.observation[match]
                self.gains[match] += true_gain(
                    self.judge, *position, (own, actions[match]), self.rng
                )
                self.departures += 1
                actions[match] = own
        return actions


def measure(rules, search, matches, seed=SEED):
    table = Measured(rules, search, matches, seed)
    points = rules.sign * table.play().scores
    winners = points == points.max(axis=1, keepdims=True)
    counted = estimates.rate(winners[:, 0] / winners.sum(axis=1), rules.players)
    estimated = estimates.mean(1 / rules.players + table.gains)
    return {
        "game": rules.game,
        "players": rules.players,
        "champion": f"champion-v{profile_of(rules).guides[VERSION].champion}",
        "matches": matches,
        "seed": seed,
        "win_rate": counted.value,
        "win_rate_ci": [counted.low, counted.high],
        "estimate": estimated.value,
        "estimate_ci": [estimated.low, estimated.high],
        "departures": table.departures / len(table.seconds),
        "seconds": np.mean(table.seconds),
        "seconds_of_99_in_100": np.percentile(table.seconds, 99),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="default: every table")
    words, agent = parser.parse_args().words, f"search-v{VERSION}"
    names = [name for name in TABLES if all(word in name for word in words)]
    if not names:
        parser.error(f"no table has those words; there are: {'; '.join(TABLES)}")
    for name in names:
        rules, matches = TABLES[name]
        found = measure(rules, make_agent(agent, rules), matches)
        print(name, found, flush=True)
        own = {"agent": agent, "weights_sha256": identify(agent, rules).weights_sha256}
        save("search_gain", name, own | found)


if __name__ == "__main__":
    main()
