"""The solver's arguments and results as Python values, and their form inside a kernel."""

import dataclasses
import functools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from paynme_env import cards
from paynme_env._bits.cardset import SUITED, mask_of, unpack
from paynme_env._solver.meld_rules import (
    LONGEST_RUN,
    LONGEST_SET,
    MAX_COST,
    MAX_TABLE,
    MAX_WILD_TABLE,
    MELD_RULES,
    MELDS,
    NO_SUIT,
    PIPS,
    SHORTEST,
    weight_digits,
)
from paynme_env._support.checks import flag, shown, whole_number
from paynme_env.cards import JOKER

BY_FIVES = (5,) * 7 + (10,) * 6


@dataclass(frozen=True)
class MeldRules:
    """What melds and costs are in one round. Get one from `rules.meld_rules(...)`.

    `wild_rank` is the rank that is wild beside the jokers and the 2s, from 2 (the 3s) to 12 (the
    kings). With `None` no card is wild.

    `costs` has what a loose card of each rank costs, the ace first, and `wild_cost` what a wild
    one does. Left out, `costs` are 5 up to the 7 and 10 above if there is a wild rank, else pips.
    """

    wild_rank: int | None = None
    wild_as_natural: bool = True
    ace_high: bool = False
    _: dataclasses.KW_ONLY
    costs: tuple[int, ...] | None = None
    wild_cost: int = 15

    def __post_init__(self) -> None:
        if self.wild_rank is not None:
            object.__setattr__(self, "wild_rank", whole_number("wild_rank", self.wild_rank, 2, 12))
        flag("wild_as_natural", self.wild_as_natural)
        flag("ace_high", self.ace_high)
        object.__setattr__(
            self, "wild_cost", whole_number("wild_cost", self.wild_cost, 1, MAX_COST)
        )
        if self.costs is not None:  # equal rules compare equal, however they were written
            costs = checked_costs(self.costs)
            object.__setattr__(self, "costs", None if costs == self._costs_left_out else costs)

    @property
    def _costs_left_out(self) -> tuple[int, ...]:
        return PIPS if self.wild_rank is None else BY_FIVES

    @functools.cached_property
    def wild_cards(self) -> frozenset[int]:
        if self.wild_rank is None:
            return frozenset()
        return frozenset([JOKER, *(c for c in range(JOKER) if c % 13 in (1, self.wild_rank))])


def checked_costs(costs: Any) -> tuple[int, ...]:
    if not isinstance(costs, list | tuple | np.ndarray) or np.shape(costs)[:1] != (13,):
        raise ValueError(f"costs must list 13 numbers, the ace's first, not {shown(costs)}")
    return tuple(whole_number("each of costs", cost, 1, MAX_COST) for cost in costs)


@functools.lru_cache(maxsize=256)
def store_rules(rules: MeldRules) -> NDArray[Any]:
    """One MELD_RULES record, for the kernels."""
    costs, wild = rules.costs or rules._costs_left_out, mask_of(rules.wild_cards)
    wild_cost = rules.wild_cost if wild else 0
    unit, stored = math.gcd(*costs, wild_cost), np.zeros(1, MELD_RULES)
    stored["wild_cards"], stored["ace_high"] = wild, rules.ace_high
    stored["natural_cards"] = SUITED if rules.wild_as_natural else SUITED & ~wild
    stored["unit"], stored["wild_weight"], stored["dearest"] = unit, wild_cost // unit, max(costs)
    stored["digits"] = [cards & ~wild for cards in weight_digits([cost // unit for cost in costs])]
    return stored


@dataclass(frozen=True)
class Meld:
    """A set, or a run from low to high. `stands_for` is the place that each card fills."""

    kind: Literal["set", "run"]
    cards: tuple[int, ...]
    stands_for: tuple[int, ...]

    def __post_init__(self) -> None:
        if self.kind not in ("set", "run"):
            raise ValueError(f"a meld's kind is 'set' or 'run', not {shown(self.kind)}")
        object.__setattr__(self, "cards", tuple(cards.ids(self.cards)))
        object.__setattr__(self, "stands_for", tuple(cards.ids(self.stands_for)))
        if len(self.cards) != len(self.stands_for) or JOKER in self.stands_for:
            raise ValueError(f"each card of the meld {self} must stand for one suited card")

    def __str__(self) -> str:
        return cards.text(self.cards)

    def __repr__(self) -> str:
        return f"<{self.kind} {self}>"


@dataclass(frozen=True)
class Layout:
    """A hand split into melds, lay-offs and loose cards. `table` includes the lay-offs."""

    melds: tuple[Meld, ...]
    laid_off: tuple[int, ...]
    loose: tuple[int, ...]
    cost: int
    table: tuple[Meld, ...]

    def __str__(self) -> str:
        parts = [f"[{meld}]" for meld in self.melds]
        parts += [f"laid off: {cards.text(self.laid_off)}"] if self.laid_off else []
        parts += [f"loose: {cards.text(self.loose)}"] if self.loose else []
        return "  ".join([*parts, f"cost {self.cost}"])

    def __repr__(self) -> str:
        return f"<Layout {self}>"


def _fault(meld: Meld, rules: MeldRules) -> str | None:
    """Why a meld that a user gave is none under these rules."""
    size, first = len(meld.cards), meld.stands_for[0] if meld.cards else 0
    longest = LONGEST_SET if meld.kind == "set" else LONGEST_RUN
    if not SHORTEST <= size <= longest:
        return f"a {meld.kind} has {SHORTEST} to {longest} cards"
    if meld.kind == "set":
        if len({place % 13 for place in meld.stands_for}) > 1:
            return "a set has one rank"
        own = {card for card in meld.cards if card != JOKER and card % 13 == first % 13}
    else:
        fits = first % 13 + size <= 13 + rules.ace_high
        if not fits or meld.stands_for != _run_places(first // 13, first % 13, size):
            return "a run fills consecutive ranks of one suit"
        own = {
            card for card, place in zip(meld.cards, meld.stands_for, strict=True) if card == place
        }
    used_wild = Counter(meld.cards) - Counter(
        own if rules.wild_as_natural else own - rules.wild_cards
    )
    if plain := sorted(used_wild.keys() - rules.wild_cards):
        return f"{cards.text(plain[:1])} is not wild"
    return "more than half of it is used wild" if 2 * used_wild.total() > size else None


def _run_places(suit: int, low: int, size: int) -> tuple[int, ...]:
    return tuple(13 * suit + place % 13 for place in range(low, low + size))


def store_table(table: Sequence[Meld], rules: MeldRules) -> NDArray[Any]:
    """Check a user's table, and store it for the kernels."""
    most = MAX_WILD_TABLE if rules.wild_cards else MAX_TABLE
    if len(table) > most:
        raise ValueError(f"a table holds at most {most} melds under these rules, not {len(table)}")
    stored = np.zeros(1, MELDS)
    stored["count"] = len(table)
    for meld, slot in zip(table, stored[0]["melds"], strict=False):
        if not isinstance(meld, Meld):
            raise ValueError(f"the table must hold Meld objects, not {shown(meld)}")
        if fault := _fault(meld, rules):
            raise ValueError(f"{meld} is no {meld.kind}: {fault}")
        suit, slot["low"] = divmod(meld.stands_for[0], 13)
        slot["suit"] = suit if meld.kind == "run" else NO_SUIT
        slot["size"] = len(meld.cards)
        slot["cards"][: len(meld.cards)] = meld.cards
    return stored


def _load_meld(stored: Any) -> Meld:
    suit, low, size = int(stored["suit"]), int(stored["low"]), int(stored["size"])
    held = tuple(stored["cards"][:size].tolist())
    if suit != NO_SUIT:
        return Meld("run", held, _run_places(suit, low, size))
    suits = range(low, JOKER, 13)
    missing = (place for place in suits if place not in held)
    places = (c if c in suits and c not in held[:i] else next(missing) for i, c in enumerate(held))
    return Meld("set", held, tuple(places))


def load_melds(stored: Any) -> tuple[Meld, ...]:
    return tuple(_load_meld(meld) for meld in stored["melds"][: stored["count"]])


def load_layout(stored: Any, hand: Sequence[int]) -> Layout:
    melds, loose = load_melds(stored["own"]), unpack(stored["loose"])
    laid_off = Counter(hand) - Counter([*loose, *(card for meld in melds for card in meld.cards)])
    table = load_melds(stored["table"])
    return Layout(melds, tuple(sorted(laid_off.elements())), loose, int(stored["cost"]), table)
