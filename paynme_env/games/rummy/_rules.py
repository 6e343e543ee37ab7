"""Rummy's options, and its words. The kernels that play it are in `_engine.rummy`."""

import dataclasses
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paynme_env import cards
from paynme_env._engine.observation import Decoded
from paynme_env._engine.spec import Engine
from paynme_env._engine.state import NO_CARD
from paynme_env._solver.meld_rules import DEAREST_NATURAL, MELDS
from paynme_env._solver.types import Meld, MeldRules, load_melds
from paynme_env._support.checks import whole_number
from paynme_env.games.rummy import _engine as rummy
from paynme_env.games.rummy import _table as rummy_melds
from paynme_env.games.rummy import _view as rummy_view
from paynme_env.games.rummy._table import LAY_OFF_RUN, LAY_OFF_SET, MELD, MELD_CARDS, RUMMY
from paynme_env.rules import INT16_MAX, RoundResult, Rules, card_list

_NAMES = cards.NAMES[: cards.JOKER]
_WHOLE_DECK = 4 * (sum(range(1, 10)) + 4 * DEAREST_NATURAL)  # no round scores more


@dataclasses.dataclass(frozen=True)
class RummyRound(RoundResult):
    rummy: bool


def _top_first(depths: NDArray[Any]) -> str:
    return cards.text(sorted(np.flatnonzero(depths), key=lambda card: depths[card])) or "none"


@dataclasses.dataclass(frozen=True)
class RummyRules(Rules):
    """Classic Rummy, for 2 to 6 players. docs/rules.md explains each option."""

    target: int = 500
    max_turns: int = 100
    max_rounds: int = 100

    game: ClassVar = "rummy"
    title: ClassVar = "Rummy"
    action_names: ClassVar = (
        "draw stock",
        "draw discard",
        *(f"discard {name}" for name in _NAMES),
        *(f"lay off {name} run" for name in _NAMES),
        *(f"lay off {name} set" for name in _NAMES),
        "rummy",
        *("meld " + " ".join(_NAMES[card] for card in meld) for meld in MELD_CARDS),
    )
    _action_forms: ClassVar = (
        "draw stock, draw discard, meld 7H 8H 9H, lay off 7H run, lay off 7H set, rummy, discard 7H"
    )
    _sign: ClassVar = 1
    _engine: ClassVar = Engine(
        "rummy",
        rummy.STATE,
        rummy_melds.NUM_ACTIONS,
        rummy_view.HEAD_FIELDS,
        rummy_view.SEAT_FIELDS,
        rummy.start_round,
        rummy.play,
        rummy.update_legal,
        rummy_view.observe,
        rummy_view.read,
        rummy_view.list_unseen,
    )

    def __post_init__(self) -> None:
        self._check_table(rummy.MAX_PLAYERS)
        self._check("target", 1, INT16_MAX + 1 - _WHOLE_DECK)
        self._check("max_rounds", 1, INT16_MAX // self._greatest_loss())

    @property
    def deck(self) -> tuple[int, ...]:
        return tuple(range(cards.JOKER))

    def meld_rules(self, round: int = 1) -> MeldRules:
        whole_number("the round", round, 1, INT16_MAX)
        return MeldRules()

    def hand_size(self, round: int = 1) -> int:
        return 10 if self.players == 2 else 7 if self.players <= 4 else 6

    def _greatest_loss(self) -> int:
        return 2 * DEAREST_NATURAL * self.hand_size()

    def _own_options(self) -> dict[str, Any]:
        return {"target": self.target, "max_rounds": self.max_rounds, "hand_size": self.hand_size()}

    def _own_limits(self) -> dict[str, int]:
        return {
            "last_round": max(2, self.max_rounds),
            "rounds": self.max_rounds,
            "lowest_total": -self._greatest_loss() * self.max_rounds,
            "highest_total": self.target - 1 + _WHOLE_DECK,
        }

    def _describe_table(self, seen: Decoded) -> list[str]:
        table: list[list[int]] = []
        for card in np.flatnonzero(seen.runs).tolist():
            table += [[]] if seen.runs[card] == 2 or not table else []
            table[-1].append(card)
        table += [[c for c in range(rank, 52, 13) if seen.sets[c]] for rank in range(13)]
        lines = [
            "Table: " + (" ".join(f"[{cards.text(meld)}]" for meld in table if meld) or "empty"),
            f"Pile, top first: {_top_first(seen.pile)}",
        ]
        if seen.stock_is_public:
            lines.append(f"Stock, top first: {_top_first(seen.stock)}")
        if seen.taken != NO_CARD:
            lines.append(f"Taken from the pile this turn: {cards.NAMES[seen.taken]}")
        return [*lines, "This turn has had its meld."] if seen.melded else lines

    def _describe_seat(self, seen: Decoded, seat: int) -> list[str]:
        return [f"laid {card_list(seen.laid[seat])}", *([] if seen.opened[seat] else ["may rummy"])]

    def _why_not_play(self, state: Any, action: int) -> str:
        if action < LAY_OFF_RUN:
            return "a card taken from the pile cannot be discarded in the same turn"
        if action == RUMMY:
            if state["seats"][state["player"]]["laid"]:
                return "`rummy` is only for a player with no card on the table"
            return "your hand cannot be played at once with at most one discard"
        if action >= MELD and state["melded"]:
            return "a turn has at most one meld"
        if action < RUMMY:
            kind, (card,) = "run" if action < LAY_OFF_SET else "set", self._cards_of(action)
            if not rummy_melds.fits(int(state["runs"]), int(state["sets"]), card, kind == "run"):
                return f"{cards.NAMES[card]} fits no {kind} on the table"
        return f"it would leave only {cards.NAMES[state['taken']]}, which you have just taken"

    def _round_result(self, states: NDArray[Any], **shared: Any) -> RummyRound:
        return RummyRound(**shared, rummy=bool(states[0]["was_rummy"]))

    def _table(self, states: NDArray[Any]) -> tuple[Meld, ...]:
        stored = np.zeros(1, MELDS)
        rummy_melds.show_table(states, stored)
        return load_melds(stored[0])
