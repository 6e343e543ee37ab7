"""The solver's arguments and results as Python values, and their form inside a kernel."""

import dataclasses
import functools
import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import length_hint
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from paynme_env import cards
from paynme_env._core.bits import SUITED, mask_of, unpack
from paynme_env._core.solver.meld_rules import (
    LONGEST_FREE_SET,
    LONGEST_RUN,
    LONGEST_SET,
    MAX_COST,
    MAX_TABLE,
    MAX_WILD_TABLE,
    MELD_RULES,
    MELDS,
    NO_LIMIT,
    NO_SUIT,
    PIPS,
    SHORTEST,
    TWO,
    weight_digits,
)
from paynme_env._util.checks import flag, shown, whole_number
from paynme_env.cards import JOKER

BY_FIVES = (5,) * 7 + (10,) * 6


@dataclass(frozen=True)
class MeldRules:
    """What melds and costs are in one round. Get one from `rules.meld_rules(...)`.

    `wild_rank` is the rank that is wild beside the jokers, from 2 (the 3s) to 12 (the kings). With
    `None` no card is wild. The other fields are the options of `PayMeRules` of the same names.
    Left out, `costs` are 5 up to the 7 and 10 above if there is a wild rank, else pips.
    """

    wild_rank: int | None = None
    wild_as_natural: bool = True
    ace_high: bool = False
    _: dataclasses.KW_ONLY
    costs: tuple[int, ...] | None = None
    wild_cost: int | None = 15
    joker_cost: int = 15
    wild_twos: bool = True
    wild_limit: bool = True
    free_sets: bool = False

    def __post_init__(self) -> None:
        if self.wild_rank is not None:
            object.__setattr__(self, "wild_rank", whole_number("wild_rank", self.wild_rank, 2, 12))
        for name in ("wild_as_natural", "ace_high", "wild_twos", "wild_limit", "free_sets"):
            flag(name, getattr(self, name))
        for name in ("joker_cost", *["wild_cost"] * (self.wild_cost is not None)):
            object.__setattr__(self, name, whole_number(name, getattr(self, name), 1, MAX_COST))
        if self.costs is not None:  # equal rules compare equal, however they were written
            costs = checked_costs(self.costs)
            object.__setattr__(self, "costs", None if costs == self._costs_left_out else costs)

    @property
    def _costs_left_out(self) -> tuple[int, ...]:
        return PIPS if self.wild_rank is None else BY_FIVES

    @functools.cached_property
    def wild_cards(self) -> frozenset[int]:
        """The ids of the wild cards."""
        if self.wild_rank is None:
            return frozenset()
        ranks = (TWO, self.wild_rank) if self.wild_twos else (self.wild_rank,)
        return frozenset([JOKER, *(card for card in range(JOKER) if card % 13 in ranks)])


def checked_costs(costs: Any) -> tuple[int, ...]:
    if not isinstance(costs, list | tuple | range | np.ndarray) or length_hint(costs) != 13:
        raise ValueError(f"costs must list 13 numbers, the ace's first, not {shown(costs)}")
    return tuple(whole_number("each of costs", cost, 1, MAX_COST) for cost in costs)


@functools.lru_cache(maxsize=256)
def store_rules(rules: MeldRules) -> NDArray[Any]:
    """One MELD_RULES record, for the kernels."""
    costs, wild = rules.costs or rules._costs_left_out, mask_of(rules.wild_cards)
    wild_costs = dict.fromkeys(("joker_weight", "two_weight", "rank_weight"), 0)
    if rules.wild_rank is not None:
        of_rank = rules.wild_cost or costs[rules.wild_rank]
        of_two = rules.wild_cost or costs[TWO] if rules.wild_twos else of_rank
        wild_costs = dict(zip(wild_costs, (rules.joker_cost, of_two, of_rank), strict=True))
    unit, stored = math.gcd(*costs, *wild_costs.values()), np.zeros(1, MELD_RULES)
    for name, cost in (wild_costs | {"wild_weight": max(wild_costs.values())}).items():
        stored[name] = cost // unit
    stored["wilds_differ"] = len(set(wild_costs.values())) > 1
    stored["wild_cards"], stored["ace_high"] = wild, rules.ace_high
    stored["free_sets"], stored["leeway"] = rules.free_sets, 0 if rules.wild_limit else NO_LIMIT
    matters = rules.wild_as_natural and rules.wild_limit  # with no limit, natural gains nothing
    stored["natural_cards"] = SUITED if matters else SUITED & ~wild
    stored["unit"], stored["dearest"] = unit, max(costs)
    stored["digits"] = [cards & ~wild for cards in weight_digits([cost // unit for cost in costs])]
    return stored


@dataclass(frozen=True)
class Meld:
    """A set or a run.

    Attributes:
        kind: "set" or "run".
        cards: their ids. A run's go from low to high.
        stands_for: the place that each card fills, as an id. In a set only its rank counts.
    """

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
    """Where a hand's cards go.

    Attributes:
        melds: the hand's own.
        laid_off: the cards added to the table.
        loose: the cards that are left.
        cost: what the loose cards cost.
        table: the melds that were given, in the same order, with the lay-offs added.
    """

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
    longest_set = LONGEST_FREE_SET if rules.free_sets else LONGEST_SET
    longest = longest_set if meld.kind == "set" else LONGEST_RUN
    if not SHORTEST <= size <= longest:
        return f"a {meld.kind} has {SHORTEST} to {longest} cards"
    if meld.kind == "set":
        if len({place % 13 for place in meld.stands_for}) > 1:
            return "a set has one rank"
        of_the_rank = [card for card in meld.cards if card != JOKER and card % 13 == first % 13]
        own = of_the_rank if rules.free_sets else list(set(of_the_rank))
    else:
        fits = first % 13 + size <= 13 + rules.ace_high
        if not fits or meld.stands_for != _run_places(first // 13, first % 13, size):
            return "a run fills consecutive ranks of one suit"
        own = [a for a, b in zip(meld.cards, meld.stands_for, strict=True) if a == b]
    natural = (card for card in own if rules.wild_as_natural or card not in rules.wild_cards)
    used_wild = Counter(meld.cards) - Counter(natural)
    if plain := sorted(used_wild.keys() - rules.wild_cards):
        return f"{cards.text(plain[:1])} is not wild"
    too_many = rules.wild_limit and 2 * used_wild.total() > size
    return "more than half of it is used wild" if too_many else None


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


def _load_meld(stored: Any, free_sets: bool) -> Meld:
    suit, low, size = int(stored["suit"]), int(stored["low"]), int(stored["size"])
    held = tuple(stored["cards"][:size].tolist())
    if suit != NO_SUIT:
        return Meld("run", held, _run_places(suit, low, size))
    suits = range(low, JOKER, 13)
    missing = itertools.chain(
        [place for place in suits if place not in held], itertools.cycle(suits)
    )
    is_own = [c in suits and (free_sets or c not in held[:i]) for i, c in enumerate(held)]
    places = (card if own else next(missing) for card, own in zip(held, is_own, strict=True))
    return Meld("set", held, tuple(places))


def load_melds(stored: Any, free_sets: bool = False) -> tuple[Meld, ...]:
    return tuple(_load_meld(meld, free_sets) for meld in stored["melds"][: stored["count"]])


def load_layout(stored: Any, hand: Sequence[int], free_sets: bool = False) -> Layout:
    melds, loose = load_melds(stored["own"], free_sets), unpack(stored["loose"])
    laid_off = Counter(hand) - Counter([*loose, *(card for meld in melds for card in meld.cards)])
    table = load_melds(stored["table"], free_sets)
    return Layout(melds, tuple(sorted(laid_off.elements())), loose, int(stored["cost"]), table)
