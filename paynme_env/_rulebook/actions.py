"""A game's actions as data: each is a verb, and the cards that it names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paynme_env import cards


class Form(NamedTuple):
    """The actions that are written alike. `{}` stands for the cards."""

    written: str  # such as "lay off {} run"
    told: str  # in a sentence about the player: "laid off {} on a run"
    cards: Sequence[tuple[int, ...]] = ((),)  # those of each action, in the order of the ids

    @property
    def verb(self) -> str:
        return " ".join(self.written.format("").split())


DRAWS = Form("draw stock", "drew {} from the stock"), Form("draw discard", "took {} from the pile")
_EXAMPLE = cards.parse("7H 8H 9H")


def single_cards(count: int) -> list[tuple[int, ...]]:
    """For a form with an action for each of the first so many cards."""
    return [(card,) for card in range(count)]


def discards(count: int) -> Form:
    return Form("discard {}", "discarded {}", single_cards(count))


class Actions:
    """Ids follow the order of the forms. Every game begins with DRAWS and then its `discards`."""

    def __init__(self, *forms: Form) -> None:
        self.forms = tuple(form for form in forms for _ in form.cards)  # these three are by id
        self.cards = tuple(named for form in forms for named in form.cards)
        self.names = tuple(
            form.written.format(" ".join(cards.NAMES[card] for card in named))
            for form, named in zip(self.forms, self.cards, strict=True)
        )
        self.verbs = tuple(dict.fromkeys(form.verb for form in forms))
        self.examples = ", ".join(
            form.written.format(cards.text(_EXAMPLE[: len(form.cards[0])])) for form in forms
        )
        self.verb_index = np.array([self.verbs.index(form.verb) for form in self.forms])
        self.card_table = np.zeros((len(self.names), cards.NUM_CARDS), np.bool_)
        for action, named in enumerate(self.cards):
            self.card_table[action, list(named)] = True
        self.by_name = {name: action for action, name in enumerate(self.names)}
        self._words = {word for verb in self.verbs for word in verb.split()}
        self._ids = {(self.forms[i].verb, named): i for i, named in enumerate(self.cards)}

    def split(self, text: str) -> tuple[str, tuple[int, ...]]:
        """The words of verbs in a text, and its cards. Any other word is a `ValueError`."""
        words = re.split(r"[\s,;]+", text.replace("\ufeff", "").lower())
        named = cards.parse(" ".join(word for word in words if word not in self._words))
        return " ".join(word for word in words if word in self._words), tuple(sorted(named))

    def find(self, text: str) -> int | None:
        try:
            return self._ids.get(self.split(text))
        except ValueError:
            return None
