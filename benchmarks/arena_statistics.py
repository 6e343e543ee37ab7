"""Checks the arena's statistics on real matches, and every kind of interval by simulation.

    python benchmarks/arena_statistics.py [coverage] [luck] [level] [seven] [simulated]
        [--games GAME ...]

The figures go to results/arena.json.

The exit status is 1 if any figure misses its target.
"""

import argparse
import itertools
import sys
import time

import numpy as np

import simulated_intervals
from common import SEED, save
from paynme_agents import arena, make_agent
from paynme_env import GAMES, PayMeRules

REPEATS, DEALS_IN_A_REPEAT, DEALS = 400, 30, 2000
SIMULATED_REPEATS = 4000


class Careless:
    """`greedy`, but one move in five is random."""

    def __init__(self, rules, seed):
        self.rng = np.random.default_rng(seed)
        self.players = make_agent("greedy", rules), make_agent("random", rules, seed)

    def act(self, observation, action_mask):
        sound, wild = (player.act(observation, action_mask) for player in self.players)
        return np.where(self.rng.random(len(sound)) < 0.2, wild, sound)


TWINS = {"gin": Careless}  # `random` hardly ever knocks, so its matches are ties


def coverage_of_copies(agent, rules):
    """Copies of an agent win the fair share, by a margin of 0. How often do intervals say so?"""
    truths = {"win_rate": 1 / rules.players, "margin": 0, "adjusted_margin": 0, "rating": 0}
    held = dict.fromkeys(truths, 0)
    for repeat in range(REPEATS):
        result = arena.play([agent] * rules.players, rules, DEALS_IN_A_REPEAT, SEED + repeat)
        second = result.to_dict()["agents"][1]
        for name, truth in truths.items():
            low, high = second[f"{name}_ci"]
            held[name] += low <= truth <= high
    shares = {name: count / REPEATS for name, count in held.items()}
    figures = {"repeats": REPEATS, "deals": DEALS_IN_A_REPEAT, "held": shares}
    most = 0.98 if rules.players == 2 else 1  # the deals that a win rate adds weigh more there
    return figures, all(0.92 <= share <= most for share in shares.values())


def coverage(kind):
    return coverage_of_copies(TWINS.get(kind.game, "random"), kind())


def seven():
    """Short matches at a large table."""
    return coverage_of_copies("random", PayMeRules(7, rounds=(3,), max_turns=3))


def simulated():
    shares = {
        name: simulated_intervals.held(trial, SIMULATED_REPEATS, SEED)
        for name, trial in simulated_intervals.TRIALS.items()
    }
    return {"repeats": SIMULATED_REPEATS, "held": shares}, min(shares.values()) >= 0.93


def luck(kind):
    """The share of the deals that the adjusted margin needs for the raw margin's interval."""
    agents, seconds = ["expert-v0", "greedy"], {}
    arena.play(agents, kind(), 1)  # loads the kernels
    for name, deals in (("raw", 200), ("adjusted", DEALS)):
        started = time.process_time()
        result = arena.play(agents, kind(), deals, SEED, luck=name == "adjusted")
        seconds[name] = 1000 * (time.process_time() - started) / deals
    raw, adjusted = result.margins[:, 0], result.adjusted_margins[:, 0]
    resamples = np.random.default_rng(0).integers(len(raw), size=(1000, len(raw)))
    ratios = adjusted[resamples].var(axis=1) / raw[resamples].var(axis=1)
    low, high = np.quantile(ratios, [0.025, 0.975]).tolist()
    gap, noise = (adjusted - raw).mean(), 1.96 * (adjusted - raw).std() / np.sqrt(len(raw))
    figures = {"deals": DEALS, "ratio": adjusted.var() / raw.var(), "ratio_ci": [low, high]}
    figures |= {"gap": gap, "gap_ci": [gap - noise, gap + noise], "seconds": seconds}
    return figures, high <= 0.5 and abs(gap) <= 1.5 * noise  # three standard errors


def level(kind):
    """Three `greedy` agents beside a `random` one: no place in the list may be worth anything."""
    result = arena.play(["random", *["greedy"] * 3], kind(4), DEALS, SEED, luck=False)
    gaps = [one - other for one, other in itertools.combinations(result.margins.T[1:], 2)]
    widest = max(abs(gap.mean()) / gap.std() * np.sqrt(len(gap)) for gap in gaps)
    return {"deals": DEALS, "standard_errors": widest}, widest < 3


def seats_four(kind):
    try:
        return bool(kind(4))
    except ValueError:
        return False


IN_EACH_GAME = {"coverage": coverage, "luck": luck, "level": level}
CHECKS = IN_EACH_GAME | {"seven": seven, "simulated": simulated}


def measured(checks, games):
    """Each entry's name, its figures, and whether they met their target."""
    for check in checks:
        if check not in IN_EACH_GAME:
            yield check, *CHECKS[check]()
            continue
        for game in games:
            if check != "level" or seats_four(GAMES[game]):
                yield f"{game} {check}", *CHECKS[check](GAMES[game])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checks", nargs="*", default=list(CHECKS), help=", ".join(CHECKS))
    parser.add_argument("--games", nargs="+", choices=list(GAMES), default=list(GAMES))
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - CHECKS.keys():
        parser.error(f"no such check: {', '.join(unknown)}")
    missed = False
    for name, figures, met in measured(arguments.checks, arguments.games):
        save("arena", name, figures)
        print(f"{'met' if met else 'MISSED'}: {name}: {figures}", flush=True)
        missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main())
