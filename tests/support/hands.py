"""Hands and tables made to be hard for the solver."""

import dataclasses

from naive import solver as naive
from paynme_env import Meld, PayMeRules, RummyRules
from paynme_env.cards import JOKER


def real(round):
    number, *options = round
    options = dict(zip(round._fields[1:], options, strict=True))
    if number is None:
        return dataclasses.replace(RummyRules().meld_rules(), **options)
    return PayMeRules(**{k: v for k, v in options.items() if k != "costs" or v}).meld_rules(number)


def house_rules(rng):
    """Pay Me's options for melds and costs, at random."""
    prices = rng.choice([[5, 10, 15], [1, 2, 4, 10, 25, 50]])
    options = {name: rng.random() < 0.5 for name in ("wild_twos", "wild_limit", "free_sets")}
    options |= {"wild_as_natural": rng.random() < 0.75, "ace_high": rng.random() < 0.3}
    options |= {"costs": tuple(rng.choices(prices, k=13)), "joker_cost": rng.choice(prices)}
    return options | {"wild_cost": rng.choice([None, *prices])}


def patch_of_cards(rng):
    """A few neighbouring ranks in a few suits, round the ace too: they meld in many ways."""
    suits, width = rng.choice([(1, 13), (1, 8), (2, 5), (2, 9), (3, 4), (4, 2), (4, 4), (4, 13)])
    low = rng.randrange(13)
    return [13 * s + (low + r) % 13 for s in rng.sample(range(4), suits) for r in range(width)]


def hard_hand(rng, round, patch, size=None):
    size = rng.choice([rng.randint(0, 14), rng.randint(9, 14)]) if size is None else size
    wild = [card for card in range(53) if round.is_wild(card)] + [JOKER] * 2
    hand = rng.choices(wild, k=min(size, rng.choice([0, 1, 2, 2, 3, 4, 5, 8]))) * bool(round.number)
    deck = patch * rng.choice([1, 1, 2, 3])
    hand += rng.sample(deck, min(len(deck), size - len(hand)))
    return [card for i, card in enumerate(hand) if card == JOKER or hand[:i].count(card) < 3]


def hard_table(rng, round, patch):
    """Melds near the patch, often with as many wild cards as they can take."""
    wild = [card for card in range(53) if round.is_wild(card)]
    table = []
    for near in rng.choices(patch, k=rng.randint(1, 4)):
        size = rng.choice([3, 3, 3, 3, 4, 4, 5, 6, 9, 12, 13])
        if round.free_sets and rng.random() < 0.4:
            kind, places = "set", rng.choices(naive.set_places(near % 13), k=size)
        elif size <= 4 and rng.random() < 0.4:
            kind, places = "set", rng.sample(naive.set_places(near % 13), size)
        else:
            runs = [p for p in naive.run_places(round.ace_high) if len(p) == size and near in p]
            kind, places = "run", rng.choice(runs)
        held = list(places)
        for place in rng.sample(range(size), rng.randint(0, round.most_wild(size)) if wild else 0):
            held[place] = rng.choice(wild)
        table.append(Meld(kind, held, places))
    return tuple(meld for meld in table if naive.is_meld(meld, round))
