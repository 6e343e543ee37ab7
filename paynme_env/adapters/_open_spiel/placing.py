"""Picks the card of each hidden draw, so that every seat holds its cards in time to show them."""

import random
from bisect import bisect_left
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np


class Need(NamedTuple):
    """A seat got this card unseen, before this place in the round's history."""

    seat: int
    card: int
    before: int


Bags = list[Counter[int]]
"""The cards that the observer did not see leave the deck, and then each reshuffled stock."""
Draws = dict[tuple[int, int], list[int]]
"""By seat and bag: the ascending places in the history of the cards that it got unseen."""


def place(bags: Bags, draws: Draws, needs: list[Need], rng: random.Random) -> dict[int, int] | None:
    """A card for each place, at random. None if the needs cannot be met."""
    needs = sorted(needs, key=lambda need: need.before)
    sources = _choose_bags(bags, draws, needs, rng) if needs and bags[1:] else [0] * len(needs)
    if sources is None:
        return None
    left, free = [bag.copy() for bag in bags], {key: list(places) for key, places in draws.items()}
    placed = {}
    for (seat, card, before), bag in zip(needs, sources, strict=True):
        places = free.get((seat, bag), [])
        in_time = bisect_left(places, before)
        if not in_time or left[bag][card] <= 0:
            return None
        placed[places.pop(rng.randrange(in_time))] = card
        left[bag][card] -= 1
    for bag, counts in enumerate(left):
        places = [at for (_, source), rest in free.items() if source == bag for at in rest]
        spare = list(counts.elements())
        if len(spare) < len(places):
            return None
        placed.update(zip(places, rng.sample(spare, len(places)), strict=True))
    return placed


def _choose_bags(
    bags: Bags, draws: Draws, needs: list[Need], rng: random.Random
) -> list[int] | None:
    """The bag that meets each need.

    With several decks a card can be in more than one, and the seats compete for its copies. So
    this is an integer program, with a 0 or 1 for each need and bag, and random costs.
    """
    from scipy import optimize, sparse  # slow to import, and seldom needed

    ways: list[int] = []  # the bag of each variable
    of_need: list[list[int]] = [[] for _ in needs]
    of_card, of_seat = defaultdict(list), defaultdict(list)
    for index, (seat, card, before) in enumerate(needs):
        for bag, counts in enumerate(bags):
            in_time = bisect_left(draws.get((seat, bag), []), before)
            if in_time and counts[card] > 0:
                of_need[index].append(len(ways))
                of_card[bag, card].append(len(ways))
                of_seat[seat, bag].append((in_time, len(ways)))
                ways.append(bag)
    if not all(of_need):
        return None

    sums = [(terms, 1, 1) for terms in of_need]  # variables, and the bounds of their sum
    sums += [(terms, 0, bags[bag][card]) for (bag, card), terms in of_card.items()]
    for rivals in of_seat.values():  # a seat's first n draws meet at most n needs
        for n in sorted({in_time for in_time, _ in rivals}):
            sums.append(([way for in_time, way in rivals if in_time <= n], 0, n))
    rows, low, high = zip(*sums, strict=True)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    columns = np.concatenate(rows, dtype=np.int32)
    matrix = sparse.csr_array((np.ones(len(columns)), columns, starts))
    solved = optimize.milp(
        [rng.random() for _ in ways],
        constraints=optimize.LinearConstraint(matrix, low, high),
        integrality=1,
        bounds=optimize.Bounds(0, 1),
        options={"mip_rel_gap": 1.0},  # any solution will do
    )
    return [ways[way] for way in np.flatnonzero(solved.x > 0.5)] if solved.success else None
