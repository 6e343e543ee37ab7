"""Solver features: what the meld solver and card counting say of an observation.

They are a pure function of the observation, scaled to about 0 to 3 for a neural network, and of
the same shape at every player count. docs/training.md describes them.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env._core import features as shared
from paynme_env._core.bits import distinct, get
from paynme_env._core.compiler.jit import Array, entry, named
from paynme_env._core.engine import ALL_GOOD, Engine
from paynme_env._core.features import SURVEY, OwnFeatures
from paynme_env._core.intrinsics import each, overlay, scratch
from paynme_env._core.view import is_within
from paynme_env._util.checks import flag, whole_number
from paynme_env._util.stored import features_name
from paynme_env.cards import NUM_CARDS
from paynme_env.rules import Rules, checked_rules

__all__ = ["NEWEST", "Parts", "SolverFeatures"]


NEWEST = 2  # any change to what a feature means needs a new version


class Parts(NamedTuple):
    """Views of N rows of features."""

    table: Any  # (N, table features)
    cards: Any  # (N, slots, card features): the hand's distinct cards in ascending id, then zeros
    slots: Any  # (N, 53): each card's slot; 0 for a card that is not held


def _floats(names: tuple[str, ...]) -> np.dtype:
    return np.dtype([(name, "f4") for name in names])


@functools.cache
def _loop(engine: Engine, own: OwnFeatures, row: np.dtype, version: int) -> Callable[..., int]:
    write_match = shared.write_match if version > 0 else shared.write_nothing
    write_more = shared.write_more if version > 1 else shared.write_nothing
    write_own_more, points = (
        own.write_more if version > 1 else shared.write_nothing,
        own.round_points,
    )
    read, survey_hand, write_own, size = engine.read, own.survey_hand, own.write, row.itemsize // 4

    @entry
    @named(engine.name)
    def featurise(
        games: Array, options: Array, bounds: Array, lookahead: bool, rows: Array, out: Array
    ) -> int:
        game, survey = games[0], scratch(SURVEY)
        survey.round_points = points
        for i in range(len(rows)):
            if not (is_within(rows[i], bounds) and read(game, options[0], rows[i])):
                return i
            survey_hand(game, options[0], survey)
            for column in range(size):
                out[i, column] = 0
            features = overlay(out[i], 0, row)
            shared.write_table(game, options[0], survey, features.table)
            write_match(game, options[0], survey, features.table)
            for slot, card in enumerate(each(distinct(get(survey.hand)))):
                features.slots[card] = slot
                shared.write_card(game, survey, card, features.cards[slot])
            write_own(game, survey, lookahead, features)
            write_more(game, options[0], survey, features)
            write_own_more(game, options[0], survey, features)
        return ALL_GOOD

    return featurise


class SolverFeatures:
    """`features(observation)`: (..., observation size) -> (..., `size`) float32.

    `lookahead` adds a look one draw ahead in a game where that is dear: in Pay Me it takes several
    times as long as the rest. Without it those features are 0.

    `version` 1 adds the state of the match: the totals, and the rounds left. Version 2 adds
    the house rules, the standing among all the seats, and more of what the others' moves show.
    """

    def __init__(self, rules: Rules, lookahead: bool = False, *, version: int = 0) -> None:
        self.version = whole_number("the features' version", version, 0, NEWEST)
        self.rules, self.lookahead = checked_rules(rules), flag("lookahead", lookahead)
        own = rules._features
        self.num_slots = own.num_slots
        self.table_names: tuple[str, ...] = shared.TABLE_FEATURES + own.table_names
        self.table_names += shared.MATCH_FEATURES if self.version else ()
        self.card_names: tuple[str, ...] = shared.CARD_FEATURES + own.card_names
        if self.version > 1:
            self.table_names += shared.MORE_TABLE_FEATURES + own.more_table_names
            self.card_names += shared.MORE_CARD_FEATURES + own.more_card_names
        self._row = np.dtype(
            [
                ("table", _floats(self.table_names)),
                ("cards", _floats(self.card_names), self.num_slots),
                ("slots", "f4", NUM_CARDS),
            ]
        )
        self.size = self._row.itemsize // 4
        self.name = features_name("solver", self.version, self.table_names + self.card_names)
        """Of the columns. Files of weights keep this, so that they never meet other ones."""
        self.identity = self.name + "+lookahead" * (self.lookahead and own.heeds_lookahead)
        """Two with the same identity give the same numbers."""

    def __repr__(self) -> str:
        return f"SolverFeatures(rules, lookahead={self.lookahead}, version={self.version})"

    def __call__(self, observation: ArrayLike) -> NDArray[np.float32]:
        engine, options, layout = self.rules._compiled
        rows = layout.unchecked(observation)
        out = np.empty((len(rows), self.size), np.float32)
        loop = _loop(engine, self.rules._features, self._row, self.version)
        bad = loop(np.zeros(1, engine.state), options, layout.bounds, self.lookahead, rows, out)
        if bad != ALL_GOOD:
            layout.checked(rows)  # it names a field that is out of bounds
            raise ValueError(f"observation {bad} is not from this game: its cards do not add up")
        return out.reshape(*np.shape(observation)[:-1], self.size)

    def split(self, features: Any) -> Parts:
        """The parts of (N, `size`) features, in numpy or torch."""
        table = len(self.table_names)
        shape = (len(features), self.num_slots, len(self.card_names))
        cards = features[:, table:-NUM_CARDS].reshape(shape)
        return Parts(features[:, :table], cards, features[:, -NUM_CARDS:])
