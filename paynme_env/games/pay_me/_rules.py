"""Pay Me's options."""

import dataclasses
import itertools
from collections.abc import Mapping, Set
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paynme_env import cards
from paynme_env._kit.checks import shown, whole_number
from paynme_env._kit.engine import Engine
from paynme_env._kit.solver import BY_FIVES, LAYOUT, load_layout, store_rules
from paynme_env.games.pay_me import _engine as engine
from paynme_env.games.pay_me import _view as view
from paynme_env.games.pay_me._actions import ACTIONS, NUM_ACTIONS
from paynme_env.games.pay_me._engine import MAX_ROUNDS_LISTED, ROUNDS
from paynme_env.games.pay_me._features import FEATURES
from paynme_env.games.pay_me._words import PayMeWords
from paynme_env.melds import Layout, MeldRules
from paynme_env.rules import INT16_MAX, RoundResult, Rules

_WILD_COST = 15  # no card costs more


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
    sign: ClassVar = -1
    _actions: ClassVar = ACTIONS
    _features: ClassVar = FEATURES
    _words_kind: ClassVar = PayMeWords
    _engine: ClassVar = Engine(
        "pay_me",
        engine.STATE,
        engine.OPTIONS,
        NUM_ACTIONS,
        view.HEAD_FIELDS,
        view.SEAT_FIELDS,
        engine.start_round,
        engine.play,
        engine.update_legal,
        view.observe,
        view.read,
        view.list_unseen,
    )

    def __post_init__(self) -> None:
        self._check_table(engine.MAX_PLAYERS)
        self._check("jokers_per_deck", 0, 4)
        self._check("reshuffles", 0, INT16_MAX)
        self._check_flags("wild_as_natural", "ace_high", "lay_offs")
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

    @property
    def distinct_rounds(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(self.rounds))

    def kind_of_round(self, place: int) -> int:
        return self.rounds[place]

    def rounds_before(self, round: int) -> int:
        if whole_number("the round", round, 1, ROUNDS[-1]) not in self.rounds:
            raise ValueError(f"these rules have no round {round}")
        return self.rounds.index(round)

    def meld_rules(self, round: int) -> MeldRules:
        wild_rank = self.hand_size(round) - 1
        return MeldRules(
            wild_rank, self.wild_as_natural, self.ace_high, costs=BY_FIVES, wild_cost=_WILD_COST
        )

    def hand_size(self, round: int) -> int:
        return whole_number("the round", round, 1, ROUNDS[-1]) + 2

    def _highest_total(self) -> int:
        return _WILD_COST * sum(self.hand_size(number) for number in self.rounds)

    def _own_options(self) -> dict[str, Any]:
        return {
            "rounds": np.pad(self.rounds, (0, MAX_ROUNDS_LISTED - len(self.rounds))),
            "max_rounds": len(self.rounds),
            "meld_rules": np.concatenate([store_rules(self.meld_rules(n)) for n in (1, *ROUNDS)]),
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

    def _round_result(self, states: NDArray[Any], **shared: Any) -> PayMeRound:
        stored = np.zeros(self.players, LAYOUT)
        engine.show_last_round(states, self._compiled.options, stored)
        return PayMeRound(**shared, layouts=tuple(map(load_layout, stored, shared["hands"])))
