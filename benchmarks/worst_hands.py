"""Search for the solver's slowest hands, by hill climbing on the time that a hand takes.

Climbs start from long suits, many wild cards and three decks' copies, under every option. For
`arrange` the table is part of the climb.
"""

import argparse
import random
import time

import numpy as np

from common import SEED, save
from paynme_env import Meld, MeldRules, cards, melds
from paynme_env._core.bits import pack
from paynme_env._core.solver import entries
from paynme_env._core.solver.layout import LAYOUT
from paynme_env._core.solver.types import store_rules, store_table

FEW_RANKS = 0  # in place of a number of suits: many copies of a few ranks, for free sets


def seconds(question, hand, rules, table, repeats):
    """The kernel's own time: the least of several tries."""
    if question == "arrange":
        call = entries.arrange
        arguments = (
            *pack(hand),
            store_rules(rules),
            store_table(table, rules),
            np.zeros(1, LAYOUT),
        )
    else:
        every = question == "deadwood_after_discard"
        call = entries.deadwoods_after_discard if every else entries.deadwoods
        out = np.empty((1, 53) if every else 1, np.int16)
        arguments = (cards.counts(hand)[None], store_rules(rules), out)
    least = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        call(*arguments)
        least = min(least, time.perf_counter() - start)
    return least


def some_card(rng, rules, suits):
    if rules.wild_cards and rng.random() < 0.3:
        return rng.choice(sorted(rules.wild_cards))
    if suits == FEW_RANKS:
        return 13 * rng.randrange(4) + rng.choice([0, 1, 1, 2, 3])
    return 13 * rng.randrange(4 if rng.random() < 0.2 else suits) + rng.randrange(13)


def some_meld(rng, rules, suits):
    kind, low = ("set", rng.randrange(13)) if rng.random() < 0.2 else ("run", rng.randrange(11))
    low = low % 4 if suits == FEW_RANKS else low
    first = 13 * rng.randrange(suits or 4) + low
    places = [low + 13 * i for i in range(3)] if kind == "set" else [first, first + 1, first + 2]
    return Meld(kind, places, places)


def is_possible(hand, rules, table):
    """Whether three decks hold these cards, and the table's melds are melds."""
    counts = cards.counts([*hand, *(card for meld in table for card in meld.cards)])
    try:
        store_table(table, rules)
    except ValueError:
        return False
    return counts[:52].max() <= 3 and counts[52] <= 12


def some_rules(rng):
    usual = rng.choice([None, *range(2, 13)]), rng.random() < 0.8, rng.random() < 0.5
    if rng.random() < 0.3:
        return MeldRules(*usual)
    house = {name: rng.random() < 0.5 for name in ("wild_twos", "wild_limit", "free_sets")}
    house |= {"costs": [rng.randint(1, 50) for _ in range(13)], "joker_cost": rng.randint(1, 50)}
    return MeldRules(*usual, **house, wild_cost=rng.choice([None, rng.randint(1, 50)]))


def climb(question, rng, steps):
    rules = some_rules(rng)
    suits, on_table = rng.choice([1, 1, 2, 4, FEW_RANKS]), 4 if question == "arrange" else 0
    hand, table, worst = [], [], 0.0
    for _ in range(steps):
        tried, melded = list(hand), list(table)
        for _ in range(rng.choice([1, 1, 2])):
            if on_table and rng.random() < 0.25:
                melded.insert(0, some_meld(rng, rules, suits))
                if len(melded) > on_table:
                    melded.pop(rng.randrange(1, len(melded)))
            else:
                tried.insert(0, some_card(rng, rules, suits))
                if len(tried) > melds.MAX_HAND:
                    tried.pop(rng.randrange(1, len(tried)))
        if is_possible(tried, rules, melded):
            took = seconds(question, tried, rules, melded, 3)
            if took > 0.97 * worst or len(hand) < len(tried):
                hand, table, worst = tried, melded, took
    return seconds(question, hand, rules, table, 20), hand, rules, table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--climbs", type=int, default=150)
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--seed", type=int, default=SEED)
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    for question in ("deadwood", "deadwood_after_discard", "arrange"):
        found = [climb(question, rng, arguments.steps) for _ in range(arguments.climbs)]
        took, hand, rules, table = max(found, key=lambda result: result[0])
        print(f"{question}: {1e3 * took:.2f} ms for {cards.text(sorted(hand))}, {rules} {table}")
        worst = {"seconds": took, "hand": cards.text(sorted(hand)), "table": list(map(str, table))}
        save("solver", question, vars(arguments) | worst | {"rules": repr(rules)})


if __name__ == "__main__":
    main()
