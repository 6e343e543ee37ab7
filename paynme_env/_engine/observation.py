"""Where each field lies in the flat observation, and what values it can take."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env._compile.jit import Array, entry, inline
from paynme_env._engine.view import Field
from paynme_env._support.checks import for_kernel
from paynme_env.cards import NUM_CARDS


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
