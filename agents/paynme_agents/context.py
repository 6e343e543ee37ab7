"""The history for an agent whose `act` has a `context` parameter. See docs/history.md."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from paynme_env import Event

__all__ = ["Context"]


class Context:
    """For each row of a call: whose turn it is, and what that seat has seen since its last."""

    def __init__(
        self,
        slot: NDArray[np.int64],
        num_slots: int,
        is_first: NDArray[np.bool_],
        events: Callable[[], list[tuple[Event, ...]]],
    ) -> None:
        self.slot = slot
        """(N,) ints below `num_slots`: one for each match and seat, used again after the match."""
        self.num_slots = num_slots
        self.is_first = is_first
        """(N,): whether this is the slot's first move of a match."""
        self._events = events

    @functools.cached_property
    def events(self) -> list[tuple[Event, ...]]:
        """For each row, the events since that slot last acted, its own move included."""
        return self._events()
