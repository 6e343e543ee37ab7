"""Samples whose truth is known, for every kind of interval. `arena_statistics.py` counts them.

Each trial takes a random generator, and tells whether its interval held the truth.
"""

import functools
import itertools

import numpy as np
from scipy import special

from paynme_agents import estimates
from paynme_agents.arena._figures import ratings


def holds(interval, truth):
    low, high = interval
    return low <= truth <= high


def win_rate(rng, players, deals, truth):
    shares = rng.binomial(players, truth, deals) / players
    return holds(estimates.rate_interval(shares, players), truth)


def win_rate_of_twins(rng, players, deals, differing):
    """Each deal gives the fair share, but for the few in which the agent wins one match more."""
    shares = (1 + (rng.random(deals) < differing)) / players
    return holds(estimates.rate_interval(shares, players), (1 + differing) / players)


def margin(rng, players, deals):
    """A match's margin is skewed, as in a game that pays only the player who goes out."""
    matches = rng.exponential(50, (deals, players)) - 50
    return holds(estimates.mean_interval(matches.mean(axis=1), matches.std()), 0)


def rating(rng, deals, strengths):
    """Of the last agent. A deal's luck is the same at every table, and half of it cancels."""
    luck = rng.random(deals)
    ahead = {
        (i, j): (np.array([luck, 1 - luck]) < special.expit(strengths[i] - strengths[j])).mean(0)
        for i, j in itertools.combinations(range(len(strengths)), 2)
    }
    _, intervals = ratings(ahead, len(strengths), anchor=0)
    return holds(intervals[-1], 400 / np.log(10) * (strengths[-1] - strengths[0]))


def score(rng, tables, truths, shared):
    """`tables` has players and deals. All matches of a deal have a `shared` part of its luck."""
    luck, columns = rng.normal(size=(tables[0][1], 1)), []
    for (players, deals), truth in itertools.product(tables, truths):
        own = rng.normal(size=(deals, players))
        matches = np.sqrt(shared) * luck[:deals] + np.sqrt(1 - shared) * own
        columns.append((matches < special.ndtri(truth)).mean(axis=1))
    found = estimates.mean_of_rates(columns)
    return holds((found.low, found.high), np.mean(truths))


def seeds(rng, count, spread, shared):
    """Runs whose win rates differ by `spread`, with a `shared` part of 50 deals' luck in common."""
    chances = 0.7 + spread * rng.normal(size=(count, 1, 1))
    luck = np.where(rng.random((50, 1)) < shared, rng.random((50, 2)), rng.random((count, 50, 2)))
    found = estimates.across_seeds([estimates.rate(run) for run in (luck < chances).mean(axis=2)])
    return holds((found.low, found.high), 0.7)


def slope(rng, samples, share):
    """Only a `share` of the samples have an x other than 0, and their y varies more."""
    x = np.arange(samples) < share * samples
    found = estimates.slope(x, 2 * x + (1 + 2 * x) * rng.normal(size=samples))
    return holds((found.low, found.high), 2)


def behind_the_first(rng, moves):
    """A hint's moves are all equally good, and are ranked by the deals that compare them."""
    points = rng.normal(size=(moves, 64))
    first = points.mean(axis=1).argmax()
    other = rng.choice(np.delete(np.arange(moves), first))
    return holds(estimates.mean_interval(points[first] - points[other], among=moves - 1), 0)


def cost_of_a_mistake(rng, usual):
    """Costs are mostly small, `usual` standard errors in the mean. Only clear ones are reported."""
    while True:
        truth = rng.exponential(usual)
        costs = rng.normal(truth, 8, 64)
        if costs.mean() > 3.5 * costs.std(ddof=1) / 8:
            return holds(estimates.mean_interval(costs, among=10), truth)


given = functools.partial
TRIALS = {
    "Win rate of 75%, 2 players, 20 deals": given(win_rate, players=2, deals=20, truth=0.75),
    "Win rate of 1%, 2 players, 100 deals": given(win_rate, players=2, deals=100, truth=0.01),
    "Win rate of 15%, 7 players, 30 deals": given(win_rate, players=7, deals=30, truth=0.15),
    "Win rate of 1%, 7 players, 30 deals": given(win_rate, players=7, deals=30, truth=0.01),
    "Win rate of 30%, 8 players, 300 deals": given(win_rate, players=8, deals=300, truth=0.3),
    "Win rate of 98%, 8 players, 5 deals": given(win_rate, players=8, deals=5, truth=0.98),
    "Win rate, 7 players who differ in 1 deal of 50, 100 deals": given(
        win_rate_of_twins, players=7, deals=100, differing=0.02
    ),
    "Skewed margin, 2 players, 20 deals": given(margin, players=2, deals=20),
    "Skewed margin, 7 players, 100 deals": given(margin, players=7, deals=100),
    "Rating, 3 agents, 10 deals": given(rating, deals=10, strengths=(0, 0.4, -1)),
    "Rating, 7 agents, 200 deals": given(rating, deals=200, strengths=np.linspace(0, 2, 7)),
    "Rating of an agent that hardly ever wins": given(rating, deals=30, strengths=(0, -12)),
    "Score, tables of 2, 4 and 7, a whole protocol": given(
        score, tables=[(2, 1000), (4, 200), (7, 100)], truths=(0.6, 0.5, 0.5), shared=0.1
    ),
    "Score, 20 deals whose luck is mostly shared": given(
        score, tables=[(2, 20), (2, 20)], truths=(0.7, 0.5, 0.4), shared=0.8
    ),
    "Score of an agent that nearly always loses, 100 deals": given(
        score, tables=[(2, 100), (4, 100)], truths=(0.03, 0.01, 0.01), shared=0.5
    ),
    "Score of an agent that nearly always wins, 5 deals": given(
        score, tables=[(2, 5), (4, 5)], truths=(0.99, 0.95, 0.9), shared=0.5
    ),
    "Mean of 3 seeds that play alike": given(seeds, count=3, spread=0, shared=1),
    "Mean of 3 seeds that differ": given(seeds, count=3, spread=0.05, shared=0.5),
    "Mean of 10 seeds that differ": given(seeds, count=10, spread=0.08, shared=0.9),
    "Slope, 5 of 100 samples set apart": given(slope, samples=100, share=0.05),
    "A hint's gap to the first of 2 equal moves": given(behind_the_first, moves=2),
    "A hint's gap to the first of 12 equal moves": given(behind_the_first, moves=12),
    "The cost of a reported mistake": given(cost_of_a_mistake, usual=1.5),
}


def held(trial, repeats, seed):
    """The share of the repeats whose interval held the truth."""
    rng = np.random.default_rng(seed)
    return float(np.mean([trial(rng) for _ in range(repeats)]))
