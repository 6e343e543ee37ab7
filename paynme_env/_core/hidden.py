"""Deals the cards that seat 0 cannot see, into a state read from its observation."""

import math
from collections.abc import Callable

import numpy as np

from paynme_env._core.bits import (
    CARDS,
    EVERY_CARD,
    Cards,
    add,
    copies,
    count,
    distinct,
    get,
    has,
    minus,
    put,
    remove,
)
from paynme_env._core.compiler.jit import Record, kernel, named
from paynme_env._core.generator import below, shuffle, uniform
from paynme_env._core.intrinsics import scratch
from paynme_env._core.solver import costs
from paynme_env._core.solver.search import ANSWER, EXACT
from paynme_env._core.state import MAX_CARDS, MAX_SEATS
from paynme_env.cards import NUM_CARDS

_FAIR_TRIES = 20_000
_REPAIR_STEPS = 300_000
_MIXING_STEPS = 20_000
_WHOLE_HAND = -1

UNSEEN = np.dtype(
    [
        ("count", "i8"),
        ("stock", "i8"),  # the first so many cards go to the stock, the others to the hands
        ("stock_from", CARDS),  # the stock is known to hold no card beyond these
        ("melded_seats", "i8"),  # a bit for each seat whose hand has no deadwood,
        ("after_discard", "i8"),  # or, if a game sets this, at most so much after its best discard
        ("kept", "i8"),  # the mask of the cards that may not be that discard
        ("guessed_seats", "i8"),  # a bit for each seat whose hand a planner weighs by its moves
        ("cards", "i1", MAX_CARDS),
        ("holder", "i1", MAX_CARDS),  # the seat of each card that goes to a hand
        ("misfit", "f8", MAX_SEATS),  # of each hand, while cards are being swapped
    ]
)


@kernel
def list_unseen(game: Record, options: Record, shown: Cards, stock: int, unseen: Record) -> bool:
    """List the cards that are neither `shown` nor known to be in a hand.

    Returns whether they are just enough for the hands and `stock` more.
    """
    unseen.count, unseen.stock = 0, stock
    unseen.melded_seats, unseen.after_discard, unseen.guessed_seats = 0, _WHOLE_HAND, 0
    unseen.kept = 0
    put(unseen.stock_from, (0, 0))
    for card in range(NUM_CARDS):
        left = copies(get(options.deck), card) - copies(shown, card)
        for index in range(game.players):
            left -= copies(
                get(game.seats[index].hand if index == 0 else game.seats[index].known), card
            )
        if left < 0 or copies(get(game.seats[0].known), card) > copies(
            get(game.seats[0].hand), card
        ):
            return False
        for _ in range(left):
            unseen.cards[unseen.count] = card
            unseen.count += 1
            add(unseen.stock_from, card)
    place = stock
    for index in range(1, game.players):
        missing = game.seats[index].size - count(get(game.seats[index].known), EVERY_CARD)
        if missing < 0 or place + missing > unseen.count:
            return False
        for _ in range(missing):
            unseen.holder[place] = index
            place += 1
    return place == unseen.count


@kernel
def _deal_freely(game: Record, unseen: Record) -> bool:
    """Deal at random, but for what is known of the stock. Returns whether the stock was filled."""
    cards, filled, allowed = unseen.cards, 0, get(unseen.stock_from)
    for i in range(unseen.count):
        if copies(allowed, cards[i]):
            allowed = minus(allowed, 1 << cards[i])
            cards[filled], cards[i] = cards[i], cards[filled]
            filled += 1
    shuffle(game, cards, filled)
    for i in range(filled, unseen.count):  # the cards that the stock refused join those left over
        j = i - below(game, max(1, i + 1 - unseen.stock))
        cards[i], cards[j] = cards[j], cards[i]
    for index in range(1, game.players):
        put(game.seats[index].hand, get(game.seats[index].known))
    for i in range(unseen.stock, unseen.count):
        add(game.seats[unseen.holder[i]].hand, cards[i])
    return filled >= unseen.stock


@kernel
def stock_is_unknown(unseen: Record) -> bool:
    """Whether any of the unseen cards may be in it."""
    return count(get(unseen.stock_from), EVERY_CARD) == unseen.count


@kernel
def _stock_has_room_for(unseen: Record, card: int) -> bool:
    if stock_is_unknown(unseen):
        return True
    in_stock = 0
    for place in range(unseen.stock):
        in_stock += unseen.cards[place] == card
    return in_stock != copies(get(unseen.stock_from), card)


@kernel
def _swap(game: Record, unseen: Record, i: int, j: int) -> None:
    """Exchange two of the unseen cards, in their list and in the hands that hold them."""
    for place, other in ((i, j), (j, i)):
        if place >= unseen.stock:
            remove(game.seats[unseen.holder[place]].hand, unseen.cards[place])
            add(game.seats[unseen.holder[place]].hand, unseen.cards[other])
    unseen.cards[i], unseen.cards[j] = unseen.cards[j], unseen.cards[i]


def metropolis_step(
    misfit: Callable[[Record, Record, int], float], always_draws: bool
) -> Callable[[Record, Record, float], float]:
    """A kernel that tries to swap a card in a hand with any other, and returns the misfit added.

    After many steps a deal comes up in proportion to exp(-misfit / temperature), where the misfit
    is the sum of `misfit(game, unseen, seat)`. The caller sets `unseen.misfit` before the first.
    `always_draws` spends a random number even on a sure swap. It changes no deal's chance, only
    which deal a seed gives.
    """

    @kernel
    @named(misfit.__qualname__)
    def try_swap(game: Record, unseen: Record, temperature: float) -> float:
        i, j = unseen.stock + below(game, unseen.count - unseen.stock), below(game, unseen.count)
        one, other = unseen.holder[i], unseen.holder[j] if j >= unseen.stock else 0
        if one == other or (unseen.cards[i] == unseen.cards[j] and not always_draws):
            return 0.0
        if not (other or _stock_has_room_for(unseen, unseen.cards[i])):
            return 0.0
        _swap(game, unseen, i, j)
        first, second = misfit(game, unseen, one), misfit(game, unseen, other) if other else 0.0
        change = first + second - unseen.misfit[one] - unseen.misfit[other]
        if (change > 0 or always_draws) and uniform(game) >= math.exp(-change / temperature):
            _swap(game, unseen, i, j)
            return 0.0
        unseen.misfit[one], unseen.misfit[other] = first, second
        return change

    return try_swap


@kernel
def _owed(game: Record, unseen: Record, seat: int) -> float:
    """The deadwood that a hand has beyond what is known of it."""
    if not has(unseen.melded_seats, seat):
        return 0.0
    hand = get(game.seats[seat].hand)
    if unseen.after_discard == _WHOLE_HAND:
        return float(costs.deadwood(hand, game.meld_rules))
    answer, among = scratch(ANSWER), distinct(hand) & ~unseen.kept
    costs.after_discards(hand, game.meld_rules, among, EXACT, 0, answer)
    return float(max(0, costs.least_after(answer, among) - unseen.after_discard))


_try_to_owe_less = metropolis_step(_owed, always_draws=False)


@kernel
def _repair(game: Record, unseen: Record) -> bool:
    """Swap cards until the hands of the `melded_seats` owe no deadwood.

    Metropolis steps weigh all such deals alike, and the first steps are run only to forget the
    start. So this is close to uniform where dealing again and again would take too long.
    """
    owed = 0.0
    for seat in range(game.players):
        unseen.misfit[seat] = _owed(game, unseen, seat)
        owed += unseen.misfit[seat]
    if unseen.count == unseen.stock:
        return False
    for step in range(_REPAIR_STEPS):
        warmth = 4.0 - 3.0 * (step % _MIXING_STEPS) / _MIXING_STEPS
        owed += _try_to_owe_less(game, unseen, warmth * (game.meld_rules.dearest / 10))
        if owed == 0 and step % _MIXING_STEPS == _MIXING_STEPS - 1:
            return True
    return False


@kernel
def _is_consistent(game: Record, unseen: Record) -> bool:
    for seat in range(game.players):
        hand = get(game.seats[seat].hand)
        if unseen.after_discard != _WHOLE_HAND:
            if _owed(game, unseen, seat) > 0:
                return False
        elif has(unseen.melded_seats, seat) and not costs.ways_to_zero(hand, game.meld_rules)[0]:
            return False
    return True


@kernel
def deal_unseen(game: Record, unseen: Record) -> bool:
    """Deal from `game.rng`. Returns False if it finds no deal that fits what is known."""
    for _ in range(_FAIR_TRIES):
        if not _deal_freely(game, unseen):
            return False
        if _is_consistent(game, unseen):
            break
    else:
        if not _repair(game, unseen):
            return False
    for i in range(unseen.stock):
        game.stock[i] = unseen.cards[i]
    return True
