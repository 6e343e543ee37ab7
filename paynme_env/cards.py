"""Cards as ids and as text.

An id is 13 × suit + rank, with suits S H D C and ranks A 2 … 10 J Q K; the joker is 52.
"""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from paynme_env._util.checks import shown, whole_number

SUITS = ("S", "H", "D", "C")
RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
JOKER = 52
NUM_CARDS = 53
NAMES = (*(rank + suit for suit in SUITS for rank in RANKS), "JK")

CardsLike = str | Iterable[int | str]
"""Cards as text (`"7H 8H JK"`), or as a sequence of ids or names."""

_IDS = (
    {name: card for card, name in enumerate(NAMES)}
    | {"T" + suit: NAMES.index("10" + suit) for suit in SUITS}
    | {"JOKER": JOKER, "🃏": JOKER}
)
# Suit symbols become letters. Emoji selectors, zero-width spaces and byte-order marks vanish.
_PLAIN = str.maketrans("♠♥♦♣♤♡♢♧", "SHDCSHDC", "\ufe0e\ufe0f\u200b\ufeff")


def _named(name: str) -> int:
    card = _IDS.get(name.translate(_PLAIN).strip().upper())
    if card is None:
        raise ValueError(f"unknown card {shown(name)}: write cards like AS, 10H, QD or JK")
    return card


def parse(text: str) -> list[int]:
    """The ids of cards as people type them: `7h`, `7♥`, `10H`, `TH`, `joker`.

    Spaces, commas or semicolons separate them.
    """
    if not isinstance(text, str):
        raise ValueError(f"cards to parse must be text, not {shown(text)}")
    return [_named(word) for word in re.split(r"[\s,;]+", text) if word.translate(_PLAIN)]


def ids(cards: CardsLike) -> list[int]:
    """Checked ids, from text or from a sequence of ids or names."""
    if isinstance(cards, str):
        return parse(cards)
    try:
        items = iter(cards)
    except TypeError:
        raise ValueError(f"cards must be text or a sequence of ids, not {shown(cards)}") from None
    return [
        _named(card) if isinstance(card, str) else whole_number("a card id", card, 0, JOKER)
        for card in items
    ]


def text(cards: CardsLike) -> str:
    """The way back from `parse`: names, separated by spaces."""
    return " ".join(NAMES[card] for card in ids(cards))


def counts(cards: CardsLike) -> NDArray[np.int8]:
    """How many of each card there are, with shape (53,)."""
    found = np.bincount(np.array(ids(cards), np.int64), minlength=NUM_CARDS)
    if found.max() > np.iinfo(np.int8).max:
        raise ValueError(f"too many copies of {NAMES[found.argmax()]}: {found.max()}")
    return found.astype(np.int8)


def from_counts(counts: Iterable[int]) -> list[int]:
    """The way back from `counts`: ids in ascending order."""
    array = np.asarray(counts)
    if array.shape != (NUM_CARDS,):
        raise ValueError(f"counts must have shape ({NUM_CARDS},), not {array.shape}")
    return [
        card
        for card, count in enumerate(array.tolist())
        for _ in range(whole_number(f"the count of {NAMES[card]}", count, 0, 127))
    ]
