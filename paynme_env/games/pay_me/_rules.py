"""Pay Me's options, and its words. The kernels that play it are in `_engine.pay_me`."""

import dataclasses
import itertools
from collections.abc import Mapping, Set
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paynme_env import cards, melds
from paynme_env._bits.cardset import unpack
from paynme_env._engine.observation import Decoded
from paynme_env._engine.spec import Engine
from paynme_env._engine.state import MAX_ROUNDS_LISTED, NO_CARD, NOBODY
from paynme_env._solver.layout import LAYOUT
from paynme_env._solver.types import Layout, MeldRules, load_layout
from paynme_env._support.checks import flag, shown, whole_number
from paynme_env.games.pay_me import _engine as pay_me
from paynme_env.games.pay_me import _view as pay_me_view
from paynme_env.rules import INT16_MAX, RoundResult, Rules, card_list

ROUNDS = tuple(range(1, 12))
_DEAREST_CARD = 15


@dataclasses.dataclass(frozen=True)
class PayMeRound(RoundResult):
    layouts: tuple[Layout, ...]


@dataclasses.dataclass(frozen=True)
class PayMeRules(Rules):
    """Pay Me, for 2 to 8 players. docs/rules.md explains each option."""

    rounds: tuple[int, ...] = ROUNDS
    jokers_per_deck: int = 2
    wild_as_natural: bool = True
    ace_high: bool = False
    lay_offs: bool = True
    reshuffles: int = 0
    max_turns: int = 100

    game: ClassVar = "pay-me"
    title: ClassVar = "Pay Me"
    action_names: ClassVar = (
        "draw stock",
        "draw discard",
        *(f"discard {name}" for name in cards.NAMES),
        *(f"pay me {name}" for name in cards.NAMES),
        "pay me",
    )
    _action_forms: ClassVar = "draw stock, draw discard, discard 7H, pay me 7H, pay me"
    _sign: ClassVar = -1
    _engine: ClassVar = Engine(
        "pay_me",
        pay_me.STATE,
        pay_me.NUM_ACTIONS,
        pay_me_view.HEAD_FIELDS,
        pay_me_view.SEAT_FIELDS,
        pay_me.start_round,
        pay_me.play,
        pay_me.update_legal,
        pay_me_view.observe,
        pay_me_view.read,
        pay_me_view.list_unseen,
    )

    def __post_init__(self) -> None:
        self._check_table(pay_me.MAX_PLAYERS)
        self._check("jokers_per_deck", 0, 4)
        self._check("reshuffles", 0, INT16_MAX)
        for name in ("wild_as_natural", "ace_high", "lay_offs"):
            object.__setattr__(self, name, flag(name, getattr(self, name)))
        if isinstance(self.rounds, str | bytes | Set | Mapping) or not np.iterable(self.rounds):
            raise ValueError(
                f"rounds must list round numbers, like (11,), not {shown(self.rounds)}"
            )
        listed = itertools.islice(self.rounds, MAX_ROUNDS_LISTED + 1)
        rounds = tuple(whole_number("each of rounds", number, 1, ROUNDS[-1]) for number in listed)
        object.__setattr__(self, "rounds", rounds)
        if not rounds:
            raise ValueError("rounds must list at least one round")
        if self._highest_total() > INT16_MAX:
            raise ValueError(f"too many rounds: a total could pass {INT16_MAX}")

    @property
    def deck(self) -> tuple[int, ...]:
        decks = 1 if self.players == 2 else 2 if self.players <= 4 else 3
        return (*range(cards.JOKER), *[cards.JOKER] * self.jokers_per_deck) * decks

    def meld_rules(self, round: int) -> MeldRules:
        return MeldRules(self.hand_size(round) - 1, self.wild_as_natural, self.ace_high)

    def hand_size(self, round: int) -> int:
        return whole_number("the round", round, 1, ROUNDS[-1]) + 2

    def _highest_total(self) -> int:
        return _DEAREST_CARD * sum(self.hand_size(number) for number in self.rounds)

    def _own_options(self) -> dict[str, Any]:
        return {
            "rounds": np.pad(self.rounds, (0, MAX_ROUNDS_LISTED - len(self.rounds))),
            "max_rounds": len(self.rounds),
            "meld_rules": [0, *(self.meld_rules(number)._bits for number in ROUNDS)],
            "lay_offs": self.lay_offs,
            "reshuffles": self.reshuffles,
        }

    def _own_limits(self) -> dict[str, int]:
        return {
            "last_round": ROUNDS[-1],
            "rounds": len(self.rounds),
            "lowest_total": 0,
            "highest_total": self._highest_total(),
            "reshuffles": max(1, self.reshuffles),
        }

    def _describe_table(self, seen: Decoded) -> list[str]:
        wild_rank = cards.RANKS[self.hand_size(int(seen.round)) - 1]
        lines = [f"Wild: jokers, 2s and {wild_rank}s.", f"Pile: {card_list(seen.pile)}"]
        if seen.under_top != NO_CARD:
            lines.append(f"Under the face-up card: {cards.NAMES[seen.under_top]}")
        if seen.stock.any():
            lines.append(
                f"Reshuffles: {seen.reshuffles}. The stock is among: {card_list(seen.stock)}"
            )
        if seen.declarer != NOBODY:
            lines.append(f"Declarer: {self._seat_name(seen.declarer)}. These are last turns.")
        return lines

    def _describe_seat(self, seen: Decoded, seat: int) -> list[str]:
        return ["said pay me"] if seen.said_pay_me[seat] else []

    def _why_not_play(self, state: Any, action: int) -> str:
        hand = list(unpack(state["seats"][state["player"]]["hand"]))
        if action != pay_me.PAY_ME:
            if state["declarer"] != NOBODY:
                return "in a last turn you discard, or say `pay me` and keep all your cards"
            hand.remove(action - pay_me.PAY_ME_DISCARDING)
        layout = melds.arrange(hand, self.meld_rules(state["round"]))
        return f"that leaves {layout.cost} points of deadwood ({cards.text(layout.loose)})"

    def _round_result(self, states: NDArray[Any], **shared: Any) -> PayMeRound:
        stored = np.zeros(self.players, LAYOUT)
        pay_me.show_last_round(states, self._options, stored)
        return PayMeRound(**shared, layouts=tuple(map(load_layout, stored, shared["hands"])))
