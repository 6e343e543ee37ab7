"""Positions and finished rounds as Python values."""

from dataclasses import dataclass

from paynme_env._solver.types import Meld


@dataclass(frozen=True)
class RoundResult:
    """A finished round. `hands` are the cards that each seat still held."""

    number: int
    went_out: int | None
    scores: tuple[int, ...]
    hands: tuple[tuple[int, ...], ...]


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
