"""Checks the arena's statistics on full matches. docs/benchmarking.md has the figures.

    python benchmarks/arena_statistics.py [coverage] [luck] [level]

The exit status is 1 if any figure misses its target.
"""

import argparse
import itertools
import sys
import time

import numpy as np

from paynme_agents import arena
from paynme_env import GAMES

SEED = 1_000_000_000  # nothing is tuned on seeds from here up
REPEATS = 400


def coverage(kind, arguments):
    """Two `random` agents win half each, by a margin of 0. How often do the intervals say so?"""
    rules, deals = kind(), arguments.repeat_deals
    truths = {"win_rate": 0.5, "margin": 0, "adjusted_margin": 0, "rating": 0}
    held = dict.fromkeys(truths, 0)
    for repeat in range(REPEATS):
        agent = arena.play(["random"] * 2, rules, deals, SEED + repeat).to_dict()["agents"][1]
        for name, truth in truths.items():
            low, high = agent[f"{name}_ci"]
            held[name] += low <= truth <= high
    shares = ", ".join(f"{name} {count / REPEATS:.1%}" for name, count in held.items())
    print(f"{kind.title}, {REPEATS} repeats of {deals} deals: {shares}")
    return all(0.92 <= count / REPEATS <= 0.98 for count in held.values())


def luck(kind, arguments):
    """The share of the deals that the adjusted margin needs for the raw margin's interval."""
    agents, seconds = arguments.agents, {}
    arena.play(agents, kind(len(agents)), 1)  # loads the kernels
    for adjust, deals in ((False, 200), (True, arguments.deals)):
        started = time.process_time()
        result = arena.play(agents, kind(len(agents)), deals, SEED, luck=adjust)
        seconds[adjust] = 1000 * (time.process_time() - started) / deals
    raw, adjusted = result.margins[:, 0], result.adjusted_margins[:, 0]
    resamples = np.random.default_rng(0).integers(len(raw), size=(1000, len(raw)))
    ratios = adjusted[resamples].var(axis=1) / raw[resamples].var(axis=1)
    ratio, (low, high) = adjusted.var() / raw.var(), np.quantile(ratios, [0.025, 0.975])
    gap, noise = (adjusted - raw).mean(), 1.96 * (adjusted - raw).std() / np.sqrt(len(raw))
    print(result)
    print(f"ratio {ratio:.2f} [{low:.2f}, {high:.2f}]; adjusted less raw {gap:+.2f} ± {noise:.2f}")
    print(f"1,000 deals take {seconds[True]:.1f} s, or {seconds[False]:.1f} s without luck\n")
    return ratio <= 0.5 and abs(gap) <= 1.5 * noise  # three standard errors


def level(kind, arguments):
    """Three `greedy` agents beside a `random` one: no place in the list may be worth anything."""
    result = arena.play(["random", *["greedy"] * 3], kind(4), arguments.deals, SEED, luck=False)
    gaps = [one - other for one, other in itertools.combinations(result.margins.T[1:], 2)]
    widest = max(abs(gap.mean()) / gap.std() * np.sqrt(len(gap)) for gap in gaps)
    print(f"{result}\nthe widest gap between two greedy margins: {widest:.1f} standard errors\n")
    return widest < 3


CHECKS = {"coverage": coverage, "luck": luck, "level": level}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checks", nargs="*", default=list(CHECKS), help=", ".join(CHECKS))
    parser.add_argument("--games", nargs="+", choices=list(GAMES), default=list(GAMES))
    parser.add_argument("--agents", nargs="+", default=["expert", "greedy"], help="for luck")
    parser.add_argument("--deals", type=int, default=3000, help="for luck and level")
    parser.add_argument("--repeat-deals", type=int, default=30, help="for coverage")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - CHECKS.keys():
        parser.error(f"no such check: {', '.join(unknown)}")
    missed = [
        f"{check} in {game}"
        for check, game in itertools.product(arguments.checks, arguments.games)
        if not CHECKS[check](GAMES[game], arguments)
    ]
    print(f"missed: {', '.join(missed)}" if missed else "every target is met")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
