"""The part of an observation that all the games have, written from a state and read back.

An observation is a *head* record and then a record for each seat, the observer's first. Their
fields are all int16, so that together they are one flat vector.
"""

from typing import NamedTuple

import numpy as np

from paynme_env._bits.cardset import (
    EVERY_CARD,
    SUITED,
    count,
    get,
    put,
    read_counts,
    read_mask,
    write_counts,
    write_mask,
)
from paynme_env._compile.iteration import each
from paynme_env._compile.jit import Array, Record, inline, kernel
from paynme_env._compile.simd import popcount
from paynme_env._engine.state import NO_CARD, NOBODY, top_card
from paynme_env._solver.meld_rules import MAX_HAND
from paynme_env.cards import NUM_CARDS


class Field(NamedTuple):
    """`low` and `high` are numbers, or names of limits that the rules work out."""

    name: str
    low: int | str
    high: int | str
    per_card: bool = False


def head_fields(pile: int | str, stock: int | str, *own: Field) -> tuple[Field, ...]:
    """`pile` and `stock` are the highest values of those fields, which each game defines."""
    return (
        Field("hand", 0, "copies", per_card=True),
        Field("top", 0, 1, per_card=True),
        Field("pile", 0, pile, per_card=True),
        Field("stock", 0, stock, per_card=True),
        Field("round", 1, "last_round"),
        Field("rounds_played", 0, "rounds"),
        Field("phase", 0, "last_phase"),
        Field("player", 0, "last_seat"),
        Field("dealer", 0, "last_seat"),
        Field("turns", 0, "turns"),
        Field("stock_size", 0, "cards"),
        Field("pile_size", 0, "cards"),
        *own,
    )


def seat_fields(*own: Field) -> tuple[Field, ...]:
    return (
        Field("known", 0, "copies", per_card=True),
        Field("discarded", 0, 1, per_card=True),
        Field("passed", 0, 1, per_card=True),
        Field("hand_size", 0, MAX_HAND),
        Field("total", "lowest_total", "highest_total"),
        *own,
    )


def dtype_of(fields: tuple[Field, ...]) -> np.dtype:
    return np.dtype(
        [(field.name, "i2", (NUM_CARDS,) if field.per_card else ()) for field in fields]
    )


@inline
def seen_from(game: Record, observer: int, seat: int) -> int:
    """A seat in the observer's frame."""
    if seat == NOBODY:
        return NOBODY
    return seat - observer + (game.players if seat < observer else 0)


@inline
def write_head(game: Record, observer: int, head: Record) -> None:
    write_counts(head.hand, get(game.seats[observer].hand))
    write_mask(head.top, 0 if top_card(game) == NO_CARD else 1 << top_card(game))
    head.round, head.rounds_played, head.phase = game.round, game.rounds_played, game.phase
    head.player = seen_from(game, observer, game.player)
    head.dealer = seen_from(game, observer, game.dealer)
    head.turns, head.stock_size, head.pile_size = game.turns, game.stock_size, game.pile_size


@inline
def write_seat(seat: Record, view: Record) -> None:
    write_counts(view.known, get(seat.known))
    write_mask(view.discarded, seat.discarded)
    write_mask(view.passed, seat.passed)
    view.hand_size, view.total = seat.size, seat.total


@inline
def write_depths(depths: Array, cards: Array, size: int) -> None:
    """For one deck: 1 for the top card, 2 for the one under it, and 0 for a card not there."""
    write_mask(depths, 0)
    for i in range(size):
        depths[cards[i] & 63] = size - i


@kernel
def read_depths(depths: Array, cards: Array, size: int) -> int:
    """Returns the mask of the cards, or -1 unless each depth up to `size` is there once."""
    present, filled = read_mask(depths, -1) & SUITED, 0
    for card in each(present):
        if depths[card] > size:
            return -1
        cards[size - depths[card]] = card
        filled |= 1 << depths[card]
    return present if popcount(filled) == popcount(present) == size else -1


@kernel
def read_seat(seat: Record, view: Record) -> None:
    """A seat's hand is, so far, what is known of it."""
    put(seat.known, read_counts(view.known))
    put(seat.hand, get(seat.known))
    seat.discarded, seat.passed = read_mask(view.discarded, 1), read_mask(view.passed, 1)
    seat.size, seat.total, seat.score = view.hand_size, view.total, 0


@kernel
def read_head(game: Record, options: Record, head: Record) -> bool:
    """Call after `read_seat`. Returns whether the hand is as large as the observation says."""
    put(game.seats[0].hand, read_counts(head.hand))
    game.players, game.player, game.dealer = options.players, head.player, head.dealer
    game.round, game.rounds_played, game.phase = head.round, head.rounds_played, head.phase
    game.turns, game.stock_size, game.pile_size = head.turns, head.stock_size, head.pile_size
    game.last_round, game.round_done, game.went_out = 0, False, NOBODY
    return count(get(game.seats[0].hand), EVERY_CARD) == game.seats[0].size
