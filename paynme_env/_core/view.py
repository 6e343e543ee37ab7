"""The observation: its layout, and the part that all games have, written from a state and back.

An observation is a *head* record and then a record for each seat, the observer's first. Their
fields are all int16, so that together they are one flat vector.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env._core.bits import (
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
from paynme_env._core.compiler.jit import Array, Record, entry, inline, kernel
from paynme_env._core.intrinsics import each, popcount
from paynme_env._core.solver.meld_rules import MAX_HAND
from paynme_env._core.state import NO_CARD, NOBODY, top_card
from paynme_env._util.checks import for_kernel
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


# The flat vector: where each field lies, and what values it can take


class Decoded(dict[str, NDArray[Any]]):
    """Named views of observations. `decoded.hand` and `decoded["hand"]` are the same."""

    def __getattr__(self, name: str) -> NDArray[Any]:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no field {name!r}; there are: {', '.join(self)}") from None


def _places(fields: tuple[Field, ...]) -> tuple[dict[str, int | slice], int]:
    places: dict[str, int | slice] = {}
    size = 0
    for field in fields:
        places[field.name] = slice(size, size + NUM_CARDS) if field.per_card else size
        size += NUM_CARDS if field.per_card else 1
    return places, size


@inline
def is_within(row: Array, bounds: Array) -> bool:
    """Only such a row is safe to read. `bounds` has the lowest values, then the highest."""
    low, high, outside = bounds[0], bounds[1], np.int16(0)
    for j in range(len(row)):
        outside = np.int16(outside | (row[j] ^ min(max(row[j], low[j]), high[j])))
    return bool(outside == 0)


@entry
def _first_out_of_bounds(rows: Array, bounds: Array) -> int:
    for i in range(len(rows)):
        if not is_within(rows[i], bounds):
            return i
    return -1


class ObservationLayout:
    def __init__(
        self,
        head: tuple[Field, ...],
        seat: tuple[Field, ...],
        players: int,
        limits: Mapping[str, Any],
    ) -> None:
        self._head, self._head_size = _places(head)
        self._seat, self._seat_size = _places(seat)
        self._players = players
        self.size = self._head_size + players * self._seat_size
        self.bounds = np.empty((2, self.size), np.int16)
        self.low, self.high = self.bounds
        lows, highs = self.decode(self.low), self.decode(self.high)
        for name, low, high, _ in head + seat:
            lows[name][...] = limits[low] if isinstance(low, str) else low
            highs[name][...] = limits[high] if isinstance(high, str) else high

    def _shaped(self, observation: ArrayLike) -> NDArray[Any]:
        array = np.asarray(observation)
        if array.dtype.kind not in "iuf":
            raise ValueError(f"an observation is an array of numbers, not of {array.dtype}")
        if array.shape[-1:] != (self.size,):
            raise ValueError(
                f"an observation under these rules has shape (..., {self.size}), not {array.shape}"
            )
        return array

    def decode(self, observation: ArrayLike) -> Decoded:
        array = self._shaped(observation)
        shape = (*array.shape[:-1], self._players, self._seat_size)
        seats = array[..., self._head_size :].reshape(shape)
        return Decoded(
            {name: array[..., place] for name, place in self._head.items()}
            | {name: seats[..., place] for name, place in self._seat.items()}
        )

    def checked(self, observation: ArrayLike) -> NDArray[np.int16]:
        """Observations of any leading shape as (N, size) rows that the kernels can read."""
        given = self._shaped(observation).reshape(-1, self.size)
        with np.errstate(invalid="ignore"):
            rows = for_kernel(given, np.int16)
        bad = _first_out_of_bounds(rows, self.bounds)
        if bad < 0 and given.dtype != np.int16 and not np.array_equal(rows, given):
            bad = int((rows != given).any(axis=1).argmax())
        if bad >= 0:
            row = given[bad]
            wrong = (row != rows[bad]) | (row < self.low) | (row > self.high)
            name = next(name for name, view in self.decode(wrong * 1).items() if view.any())
            value = self.decode(row)[name][self.decode(wrong * 1)[name] == 1].flat[0]
            raise ValueError(f"observation {bad} is not from this game: its {name!r} holds {value}")
        return rows

    def unchecked(self, observation: ArrayLike) -> NDArray[np.int16]:
        """The same rows, for a kernel that calls `is_within` on each as it comes to it."""
        given = self._shaped(observation).reshape(-1, self.size)
        return for_kernel(given, np.int16) if given.dtype == np.int16 else self.checked(given)

    def checked_one(self, observation: ArrayLike) -> NDArray[np.int16]:
        if np.ndim(observation) != 1:
            shape = np.shape(observation)
            raise ValueError(f"one observation has shape ({self.size},), not {shape}")
        return self.checked(observation)[0]
