"""Gin's options."""

import dataclasses
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paynme_env._core.solver.layout import LAYOUT
from paynme_env._core.solver.types import Layout, load_layout, store_rules
from paynme_env._rulebook import RoundResult
from paynme_env.games.gin import engine, observation
from paynme_env.games.gin.engine import DEAREST, HAND_SIZE, PLAYERS
from paynme_env.games.gin.features import FEATURES
from paynme_env.games.gin.words import GinWords
from paynme_env.rules import INT16_MAX, OneDeckRules, Rules, engine_of

_MOST_BONUS = 100
_MOST_SCORE = HAND_SIZE * DEAREST + _MOST_BONUS  # no round scores more
# Each turn draws, and the first card is not counted.
_MOST_TURNS = engine.FULL_STOCK - engine.WALL + engine.LAST_TAKE + 1


@dataclasses.dataclass(frozen=True)
class GinRound(RoundResult):
    """A `RoundResult` with each seat's `layouts`. `went_out` is the knocker.

    `layouts[s].table` is the knocker's melds after that seat's lay-offs. It is empty for the
    knocker, and where there are no lay-offs.
    """

    layouts: tuple[Layout, ...]


@dataclasses.dataclass(frozen=True)
class GinRules(OneDeckRules):
    """Gin.

    Args:
        players: always 2.
        target: the total that ends the match. Up to 32,568.
        max_rounds: in a match, up to 32,767. With 1 it is OpenSpiel's game, and the "margin"
            reward is its return.
        knock_limit: the most deadwood with which one may knock, from 0 to 10.
        gin_bonus: 0 to 100.
        undercut_bonus: 0 to 100.
        oklahoma: if True, the first face-up card's value is the round's knock limit. An ace
            makes it 0.
    """

    target: int = 100
    max_rounds: int = 100
    knock_limit: int = 10
    gin_bonus: int = 25
    undercut_bonus: int = 25
    oklahoma: bool = False

    game: ClassVar = "gin"
    title: ClassVar = "Gin"
    sign: ClassVar = 1
    phases: ClassVar = (*Rules.phases, "take or pass")
    max_turns = _MOST_TURNS // PLAYERS  # it follows from the rules, and is no option
    _actions: ClassVar = engine.ACTIONS
    _features: ClassVar = FEATURES
    _words_kind: ClassVar = GinWords
    _engine: ClassVar = engine_of("gin", engine, observation)

    def __post_init__(self) -> None:
        self._check("players", 0, INT16_MAX)
        if self.players != PLAYERS:
            raise ValueError(f"players must be {PLAYERS} in Gin, not {self.players}")
        self._check("target", 1, INT16_MAX + 1 - _MOST_SCORE)
        self._check("max_rounds", 1, INT16_MAX)
        self._check("knock_limit", 0, DEAREST)
        self._check("gin_bonus", 0, _MOST_BONUS)
        self._check("undercut_bonus", 0, _MOST_BONUS)
        self._check_flags("oklahoma")

    def hand_size(self, round: int = 1) -> int:
        return HAND_SIZE

    def _own_options(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"meld_rules": store_rules(self.meld_rules())}

    def _own_limits(self) -> dict[str, int]:
        return {
            "last_round": max(2, self.max_rounds),
            "rounds": self.max_rounds,
            "lowest_total": 0,
            "highest_total": self.target - 1 + _MOST_SCORE,
        }

    def _round_result(self, states: NDArray[Any], **shared: Any) -> GinRound:
        stored = np.zeros(PLAYERS, LAYOUT)
        engine.show_last_round(states, stored)
        return GinRound(**shared, layouts=tuple(map(load_layout, stored, shared["hands"])))
