"""The meld solver: exact for every hand of up to 14 cards from up to three decks."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env import cards
from paynme_env._core.bits import pack
from paynme_env._core.solver import entries, types
from paynme_env._core.solver.layout import LAYOUT
from paynme_env._core.solver.meld_rules import MAX_HAND
from paynme_env._core.solver.types import Layout, Meld, MeldRules
from paynme_env._util.checks import for_kernel, integer_array, shown
from paynme_env.cards import JOKER, NAMES, NUM_CARDS


def deadwood(counts: ArrayLike, rules: MeldRules) -> NDArray[np.int16]:
    """The least cost of each hand's loose cards: (..., 53) counts -> (...) int16.

    The counts may have any integer dtype, and may be strided or read-only. Several threads may
    call the solver at once.

    Raises:
        ValueError: a hand has more than 14 cards, 3 copies of a card, or 12 jokers.
    """
    return _solve(entries.deadwoods, counts, rules, ())[()]


def deadwood_after_discard(counts: ArrayLike, rules: MeldRules) -> NDArray[np.int16]:
    """The deadwood left by each discard: (..., 53) -> (..., 53), with -1 for a card not held."""
    return _solve(entries.deadwoods_after_discard, counts, rules, (NUM_CARDS,))


def card_costs(rules: MeldRules) -> NDArray[np.int16]:
    """What each card costs when it is loose, with shape (53,). A joker that is not wild gets 0."""
    singles = np.eye(NUM_CARDS, dtype=np.int8)
    singles[JOKER, JOKER] = JOKER in _checked(rules).wild_cards
    return deadwood(singles, rules)


def arrange(hand: cards.CardsLike, rules: MeldRules, table: Iterable[Meld] = ()) -> Layout:
    """The melds, and the lay-offs on `table`, that leave the hand the least cost.

    The choice among equally cheap layouts depends on the cards and the table alone, not on the
    hand's order. Later players' scores depend on it, so it never changes between releases.

    Args:
        table: up to 4 melds in Pay Me, and up to 17 in Rummy and Gin.
    """
    held = cards.ids(hand)
    _check_hand(cards.counts(held), _checked(rules), "the hand")
    if not isinstance(table, Iterable):
        raise ValueError(f"the table must be a sequence of Meld objects, not {shown(table)}")
    given, stored = tuple(table), np.zeros(1, LAYOUT)
    entries.arrange(*pack(held), types.store_rules(rules), types.store_table(given, rules), stored)
    layout = types.load_layout(stored[0], held, rules.free_sets)
    pairs = zip(given, layout.table, strict=True)
    return dataclasses.replace(
        layout, table=tuple(old if old.cards == new.cards else new for old, new in pairs)
    )


def _checked(rules: MeldRules) -> MeldRules:
    if not isinstance(rules, MeldRules):
        raise ValueError(f"the solver takes `rules.meld_rules(...)`, not {shown(rules)}")
    return rules


def _check_hand(counts: NDArray[Any], rules: MeldRules, name: str) -> None:
    for card, count in enumerate(counts.tolist()):
        most = entries.MAX_JOKERS if card == JOKER else entries.MAX_COPIES
        if count and card == JOKER and not rules.wild_cards:
            raise ValueError(f"{name} holds JK, and this game has no jokers")
        if not 0 <= count <= most:
            raise ValueError(f"{name} holds {count} of {NAMES[card]}; three decks give 0 to {most}")
    if counts.sum() > MAX_HAND:
        raise ValueError(f"{name} has {counts.sum()} cards; the solver takes at most {MAX_HAND}")


def _solve(
    loop: Callable[..., int], counts: ArrayLike, rules: MeldRules, shape: tuple[int, ...]
) -> NDArray[np.int16]:
    array = integer_array("counts", counts)
    if array.shape[-1:] != (NUM_CARDS,):
        raise ValueError(f"counts must have shape (..., {NUM_CARDS}), not {array.shape}")
    hands = narrow = array.reshape(-1, NUM_CARDS)
    if hands.itemsize > 1 and hands.size and (hands.min() < 0 or hands.max() > MAX_HAND):
        narrow = np.where((hands < 0) | (hands > MAX_HAND), MAX_HAND + 1, hands)  # must not wrap
    out = np.empty((len(hands), *shape), np.int16)
    bad = loop(for_kernel(narrow, np.int8), types.store_rules(_checked(rules)), out)
    if bad != entries.ALL_GOOD:
        _check_hand(hands[bad], rules, f"hand {bad}" if array.ndim > 1 else "the hand")
    return out.reshape(array.shape[:-1] + shape)
