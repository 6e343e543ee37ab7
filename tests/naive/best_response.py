"""A best response by plain recursion, over real games with every deal and every draw.

It assumes nothing of what a seat needs to know: games are grouped by all that the responder saw.
"""

import itertools
from collections import Counter, defaultdict

import numpy as np

from paynme_env import Game


def _deals(rules, face_up, seat, hand):
    """The games that turn up one card and deal a seat one hand, each with its chance."""
    deck, size = list(rules.deck), len(hand)
    chance = deck.count(face_up) / len(deck)
    deck.remove(face_up)
    own = [tuple(sorted(cards)) for cards in itertools.combinations(deck, size)]
    chance *= own.count(hand) / len(own)
    others = Counter(itertools.combinations((Counter(deck) - Counter(hand)).elements(), size))
    for other, count in others.items():
        hands = (other, hand) if seat else (hand, other)
        yield Game.from_deal(rules, hands, face_up), chance * count / others.total()


def _outcomes(game, action):
    """The games after an action, with each card of the stock on top for a draw."""
    size = int(game._states["stock_size"][0])
    places = range(size) if game.rules.action_name(action) == "draw stock" else [None]
    for place in places:
        after = game.copy()
        if place is not None:
            stock = after._states["stock"][0]
            stock[[place, size - 1]] = stock[[size - 1, place]]
        after.step(action)
        yield after, 1 / len(places)


def _after(games, moves, seat, chances):
    """What the responder wins from some games, once each has made its (action, chance) moves."""
    groups, won = defaultdict(list), 0.0
    for (game, weight), own in zip(games, moves, strict=True):
        for action, chance in own:
            for after, share in _outcomes(game, action):
                if after.done:
                    won += weight * chance * share * float(after.rewards()[seat])
                else:
                    seen = action, after.observe(seat).tobytes()
                    groups[seen].append((after, weight * chance * share))
    return won + sum(_value(group, seat, chances) for group in groups.values())


def _value(games, seat, chances):
    """Of games that the responder cannot tell apart."""
    first = games[0][0]
    if first.player == seat:
        every = ([[(action, 1)]] * len(games) for action in first.legal_actions())
        return max(_after(games, moves, seat, chances) for moves in every)
    rows = np.array([game.observe(1 - seat) for game, _ in games])
    answers = chances(rows, np.array([game.action_mask() for game, _ in games]))
    moves = [[(int(action), row[action]) for action in row.nonzero()[0]] for row in answers]
    return _after(games, moves, seat, chances)


def best_response(rules, chances, face_up, seat, hand):
    """What a seat wins with one hand under one face-up card, times the chance of that deal."""
    return _value(list(_deals(rules, face_up, seat, hand)), seat, chances)


def exploitability(rules, chances):
    size = rules.hand_size(rules.kind_of_round(0))
    starts = {
        (cards[0], tuple(sorted(cards[1:])))
        for cards in itertools.permutations(rules.deck, 1 + size)
    }
    return sum(
        best_response(rules, chances, face_up, seat, hand) / 2
        for face_up, hand in starts
        for seat in (0, 1)
    )
