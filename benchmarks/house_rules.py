"""Measures what house rules cost in speed, and the agents at Three Thirteen.

    python benchmarks/house_rules.py [speed] [strength]

The figures go to results/house_rules.json. Measure speed on an idle machine. The exit status is 1
if a figure misses its target.
"""

import itertools
import sys

from common import SEED, own_figures, save
from paynme_agents import arena
from paynme_agents.registry import identify
from paynme_agents.speed import batch_steps, median_rates
from paynme_env import PayMeRules, RummyRules

DEALS, LEAST_SPEED = 2000, 1 / 3
LEAST_WINS = {"expert": 0.55, "champion": 0.66}
# Every combination of the options that give the solver more to do.
DEAR = {
    "wild_limit": False,
    "free_sets": True,
    "wild_cost": None,
    "decks": 3,
    "jokers_per_deck": 4,
}


def combinations():
    for size in range(1, len(DEAR) + 1):
        for names in itertools.combinations(DEAR, size):
            yield {name: DEAR[name] for name in names}


def ratios(default, others):
    batches = {rules: batch_steps(rules, "random", SEED) for rules in (default, *others)}
    rates = median_rates(batches, 5, 0.04)
    return {rules: rates[rules] / rates[default] for rules in others}


def speed():
    rows = {}
    for players in (2, 8):
        preset = PayMeRules.three_thirteen(players)
        tried = {PayMeRules(players, ace_high=True, **own): own for own in combinations()}
        found = ratios(PayMeRules(players), [preset, *tried])
        slowest = min(tried, key=found.get)
        options = ", ".join(f"`{name}={value}`" for name, value in tried[slowest].items())
        rows[f"Three Thirteen for {players}"] = found[preset]
        rows[f"The slowest of {len(tried)} for {players}: `ace_high=True`, {options}"] = found[
            slowest
        ]
    both = RummyRules(many_melds=True, winner_collects=True)
    rows["Rummy with both house rules"] = ratios(RummyRules(), [both])[both]
    return {"ratios": rows}, min(rows.values()) >= LEAST_SPEED


def strength():
    rules, rows = PayMeRules.three_thirteen(), {}
    for agent, target in LEAST_WINS.items():
        result = arena.play([agent, "greedy"], rules, DEALS, SEED, luck=False)
        rows[identify(agent, rules).full_name] = own_figures(result) | {"target": target}
    return {"agents": rows}, all(row["win_rate_ci"][0] > row["target"] for row in rows.values())


def main(names):
    checks, missed = {"speed": speed, "strength": strength}, False
    if unknown := set(names) - checks.keys():
        return f"no such check: {', '.join(unknown)}"
    for name in names or checks:
        figures, met = checks[name]()
        save("house_rules", name, figures)
        print(f"{'met' if met else 'MISSED'}: {figures}", flush=True)
        missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
