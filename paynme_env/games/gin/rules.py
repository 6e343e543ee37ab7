"""Gin's options."""

import dataclasses
import math
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from paynme_env._core.solver.layout import LAYOUT
from paynme_env._core.solver.types import Layout, load_layout, store_rules
from paynme_env._rulebook import RoundResult
from paynme_env.games.gin import engine, observation
from paynme_env.games.gin.engine import DEAREST, MOST_DEALT, MOST_TAKES, PLAYERS, WALL
from paynme_env.games.gin.features import FEATURES
from paynme_env.games.gin.words import GinWords
from paynme_env.rules import (
    INT16_MAX,
    SHARED_HELP,
    Help,
    OneDeckRules,
    Rules,
    engine_of,
    house_rule,
    lengths_by_target,
)

_MOST_BONUS = 100
_MOST_SCORE = MOST_DEALT * DEAREST + _MOST_BONUS  # no round scores more
_CLASSIC: dict[str, Any] = {"tie_undercuts": True, "keep_taken": True, "take_at_wall": False}
_SMALL = {
    "max_rounds": 1,
    "ranks": 4,
    "suits": 3,
    "cards_dealt": 4,
    "max_takes": 3,
    "knock_limit": 2,
}
_HELP = SHARED_HELP | {
    "knock_limit": Help(
        "Knock limit", "The most deadwood with which you may knock. 0 is gin only."
    ),
    "gin_bonus": Help("Gin bonus", "Extra points for a knock with no deadwood."),
    "undercut_bonus": Help("Undercut bonus", "Extra points for less deadwood than the knocker."),
    "oklahoma": Help(
        "Oklahoma", "The first face-up card's value is the round's knock limit. An ace makes it 0."
    ),
    "tie_undercuts": Help(
        "A tie undercuts", "Equal deadwood beats the knocker too, unless on gin."
    ),
    "keep_taken": Help(
        "Keep a taken card",
        "You may not discard a card in the turn that you took it from the pile.",
    ),
    "take_at_wall": Help(
        "One last take",
        "With two cards left in the stock, you may still take the face-up card to knock.",
    ),
    "max_takes": Help("Take limit", "A round ends with no score at so many takes from the pile."),
    "cards_dealt": Help("Cards dealt", "To each player, from 3 to 10."),
}


@dataclasses.dataclass(frozen=True)
class GinRound(RoundResult):
    """A `RoundResult` with each seat's `layouts`. `went_out` is the knocker.

    `layouts[s].table` is the knocker's melds after that seat's lay-offs. It is empty for the
    knocker, and where there are no lay-offs.
    """

    layouts: tuple[Layout, ...]


@dataclasses.dataclass(frozen=True)
class GinRules(OneDeckRules):
    """Gin. The options from `tie_undercuts` on are house rules.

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
        tie_undercuts: if True, a knock that is not gin is undercut by equal deadwood too.
        keep_taken: if True, the card just taken from the pile may not be discarded, by a knock
            either.
        take_at_wall: if False, the round ends when a turn would begin with two cards in the stock.
        max_takes: 1 to 50: the `draw discard` that ends the round. One of the first card, or at
            the wall, is not counted.
        cards_dealt: 3 to 10, to each player.
        ranks: 3 to 13. The deck has only so many ranks, from the ace up.
        suits: 1 to 4. The deck has only the first so many of S, H, D and C. It needs at least
            2 × `cards_dealt` + 4 cards.
    """

    target: int = 100
    max_rounds: int = 100
    knock_limit: int = 10
    gin_bonus: int = 25
    undercut_bonus: int = 25
    oklahoma: bool = False
    tie_undercuts: bool = house_rule(False)
    keep_taken: bool = house_rule(False)
    take_at_wall: bool = house_rule(True)
    max_takes: int = house_rule(MOST_TAKES)
    cards_dealt: int = house_rule(MOST_DEALT)
    ranks: int = house_rule(13)
    suits: int = house_rule(4)

    game: ClassVar = "gin"
    title: ClassVar = "Gin"
    sign: ClassVar = 1
    presets: ClassVar = {"gin-classic": _CLASSIC, "gin-small": _SMALL}
    phases: ClassVar = (*Rules.phases, "take or pass")
    _actions: ClassVar = engine.ACTIONS
    _features: ClassVar = FEATURES
    _words_kind: ClassVar = GinWords
    _help: ClassVar = _HELP
    _table_help: ClassVar = {
        "gin-classic": "As most people play: meld in your hand, and knock when little is left.",
        "gin": "For research: a tie is no undercut, and a taken card may be thrown back.",
        "gin-small": "A toy for study: one short round with a pack of twelve cards.",
    }
    _lengths: ClassVar = lengths_by_target(250, 100, 50)
    _preset_titles: ClassVar = {"gin-classic": "Classic Gin"}
    _most_played: ClassVar = "gin-classic"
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
        self._check_flags("oklahoma", "tie_undercuts", "keep_taken", "take_at_wall")
        self._check("max_takes", 1, MOST_TAKES)
        self._check("cards_dealt", 3, MOST_DEALT)
        self._check_pack()
        if len(self.deck) < (needed := PLAYERS * self.cards_dealt + WALL + 2):
            raise ValueError(
                f"a pack of {self._short_pack()} has {len(self.deck)} cards, and "
                f"a deal of {self.cards_dealt} needs {needed}: add to the pack, or deal fewer"
            )

    @classmethod
    def classic(cls, **options: Any) -> Self:
        """Gin as most people play it. Any option overrides its own.

        It sets `tie_undercuts=True`, `keep_taken=True` and `take_at_wall=False`. Its `game` stays
        "gin".
        """
        return cls(**_CLASSIC | options)

    @property  # type: ignore[misc]
    def max_turns(self) -> int:  # type: ignore[override]
        """No player has more in a round. It follows from the rules, and is no option."""
        stock_draws = len(self.deck) - PLAYERS * self.cards_dealt - 1 - WALL
        takes = self.max_takes + 1  # the first card is not counted
        return math.ceil((stock_draws + takes) / PLAYERS)

    def hand_size(self, round: int = 1) -> int:
        return self.cards_dealt

    def _own_options(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("target", "max_rounds", *engine.OWN_OPTIONS)}
        return own | {"meld_rules": store_rules(self.meld_rules())}

    def _own_limits(self) -> dict[str, int]:
        return {
            "last_round": max(2, self.max_rounds),
            "rounds": self.max_rounds,
            "lowest_total": 0,
            "highest_total": self.target - 1 + _MOST_SCORE,
            "max_takes": self.max_takes,
        }

    def _score_bounds(self, place: int) -> tuple[int, int]:
        return 0, self.cards_dealt * DEAREST + max(self.gin_bonus, self.undercut_bonus)

    def _round_result(self, states: NDArray[Any], **shared: Any) -> GinRound:
        stored = np.zeros(PLAYERS, LAYOUT)
        engine.show_last_round(states, stored)
        return GinRound(**shared, layouts=tuple(map(load_layout, stored, shared["hands"])))
