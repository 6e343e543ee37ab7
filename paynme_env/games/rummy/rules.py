"""Rummy's options."""

import dataclasses
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paynme_env._core.solver.meld_rules import MELDS, PIPS
from paynme_env._core.solver.types import Meld, load_melds, store_rules
from paynme_env._rulebook import RoundResult
from paynme_env.games.rummy import engine, observation
from paynme_env.games.rummy.features import FEATURES
from paynme_env.games.rummy.words import RummyWords
from paynme_env.rules import (
    INT16_MAX,
    SHARED_HELP,
    Help,
    OneDeckRules,
    engine_of,
    house_rule,
    lengths_by_target,
)

_WHOLE_DECK = 4 * sum(PIPS)
_HELP = SHARED_HELP | {
    "many_melds": Help("Many melds", "A turn may have any number of melds, and not just one."),
    "winner_collects": Help(
        "Winner collects", "Only the player who goes out scores, and gets all that the others hold."
    ),
}


@dataclasses.dataclass(frozen=True)
class RummyRound(RoundResult):
    """A `RoundResult` whose flag `rummy` says whether the round ended in one."""

    rummy: bool


@dataclasses.dataclass(frozen=True)
class RummyRules(OneDeckRules):
    """Classic Rummy. The last two options are house rules.

    The ranges keep every total and counter within an int16.

    Args:
        players: 2 to 6.
        target: the total that ends the match. Up to 32,428, or up to 260 less under
            `winner_collects`.
        max_turns: for each player in a round. Up to 32,767 ÷ `players`.
        max_rounds: in a match. Up to 163 for 2 players, 234 for 3 or 4, and 273 for 5 or 6.
        many_melds: if True, a turn may have any number of melds.
        winner_collects: if True, only the player who goes out scores. The score is the value of
            all the cards that the others hold, doubled after a rummy.
    """

    target: int = 500
    max_turns: int = 100
    max_rounds: int = 100
    many_melds: bool = house_rule(False)
    winner_collects: bool = house_rule(False)

    game: ClassVar = "rummy"
    title: ClassVar = "Rummy"
    sign: ClassVar = 1
    _actions: ClassVar = engine.ACTIONS
    _features: ClassVar = FEATURES
    _words_kind: ClassVar = RummyWords
    _help: ClassVar = _HELP
    _table_help: ClassVar = {
        "rummy": "Put melds on the table, and be the first to empty your hand. High score wins.",
    }
    _lengths: ClassVar = lengths_by_target(500, 250, 100)
    _engine: ClassVar = engine_of("rummy", engine, observation)

    def __post_init__(self) -> None:
        self._check_table(engine.MAX_PLAYERS)
        self._check_flags("many_melds", "winner_collects")
        self._check("target", 1, INT16_MAX + 1 - self._greatest_gain())
        self._check("max_rounds", 1, INT16_MAX // self._greatest_loss())

    def hand_size(self, round: int = 1) -> int:
        return 10 if self.players == 2 else 7 if self.players <= 4 else 6

    def _greatest_gain(self) -> int:
        return self._greatest_loss() * (self.players - 1) if self.winner_collects else _WHOLE_DECK

    def _greatest_loss(self) -> int:
        return 2 * max(PIPS) * self.hand_size()

    def _own_options(self) -> dict[str, Any]:
        derived = {"hand_size": self.hand_size(), "meld_rules": store_rules(self.meld_rules())}
        return dataclasses.asdict(self) | derived

    def _own_limits(self) -> dict[str, int]:
        return {
            "last_round": max(2, self.max_rounds),
            "rounds": self.max_rounds,
            "lowest_total": 0 if self.winner_collects else -self._greatest_loss() * self.max_rounds,
            "highest_total": self.target - 1 + self._greatest_gain(),
        }

    def _score_bounds(self, place: int) -> tuple[int, int]:
        return 0 if self.winner_collects else -self._greatest_loss(), self._greatest_gain()

    def _round_result(self, states: NDArray[Any], **shared: Any) -> RummyRound:
        return RummyRound(**shared, rummy=bool(states[0]["was_rummy"]))

    def _table(self, states: NDArray[Any]) -> tuple[Meld, ...]:
        stored = np.zeros(1, MELDS)
        engine.show_table(states, stored)
        return load_melds(stored[0])
