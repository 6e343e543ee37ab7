"""Positions and finished rounds as Python values."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

from paynme_env._solver.types import Meld


@dataclass(frozen=True)
class RoundResult:
    """A finished round. `hands` are the cards that each seat still held."""

    number: int
    went_out: int | None
    scores: tuple[int, ...]
    hands: tuple[tuple[int, ...], ...]

    def seen_from(self, seat: int) -> Self:
        """With the seats counted from that one. Every tuple in a result is by seat."""
        turned: dict[str, Any] = {
            name: (*values[seat:], *values[:seat])
            for name, values in vars(self).items()
            if isinstance(values, tuple)
        }
        went_out = None if self.went_out is None else (self.went_out - seat) % len(self.scores)
        return dataclasses.replace(self, went_out=went_out, **turned)


@dataclass(frozen=True)
class Snapshot:
    """Every card's place. `stock` and `pile` are top first; `table` has the melds laid in play."""

    round: int
    dealer: int
    player: int
    hands: tuple[tuple[int, ...], ...]
    stock: tuple[int, ...]
    pile: tuple[int, ...]
    table: tuple[Meld, ...]
    scores: tuple[int, ...]
