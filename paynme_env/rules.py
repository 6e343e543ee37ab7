"""What the rules of every game offer: options, actions and the observation's layout."""

import abc
import dataclasses
import functools
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env import cards
from paynme_env._bits.cardset import unpack
from paynme_env._engine.observation import Decoded, ObservationLayout
from paynme_env._engine.spec import Engine
from paynme_env._engine.state import DRAW, DRAW_DISCARD, NOBODY, OPTIONS, OVER
from paynme_env._solver.types import Meld, MeldRules
from paynme_env._support.checks import shown, whole_number

INT16_MAX = 2**15 - 1


@dataclasses.dataclass(frozen=True)
class RoundResult:
    """A finished round. `hands` are the cards that each seat still held."""

    number: int
    went_out: int | None
    scores: tuple[int, ...]
    hands: tuple[tuple[int, ...], ...]


def card_list(counts: Iterable[int]) -> str:
    return cards.text(cards.from_counts(counts)) or "none"


@dataclasses.dataclass(frozen=True)
class Rules(abc.ABC):
    """The base of `PayMeRules` and `RummyRules`: frozen, hashable, and checked when made."""

    game: ClassVar[str]
    """The game's name in `to_dict` and on the command line."""
    title: ClassVar[str]
    action_names: ClassVar[tuple[str, ...]]
    _engine: ClassVar[Engine]
    _sign: ClassVar[int]  # 1 if the highest total wins, -1 if the lowest

    players: int = 2
    if TYPE_CHECKING:  # each game declares it in its own place among the options
        max_turns: int = 100

    def to_dict(self) -> dict[str, Any]:
        """The game's name and every option, ready for JSON. `rules_from_dict` is the way back."""
        options = dataclasses.asdict(self).items()
        return {"game": self.game} | {k: list(v) if isinstance(v, tuple) else v for k, v in options}

    @property
    def num_actions(self) -> int:
        return len(self.action_names)

    def action_name(self, action: int) -> str:
        return self.action_names[whole_number("an action id", action, 0, self.num_actions - 1)]

    def action_id(self, text: str) -> int:
        """The id of an action's text, in any case and spacing. A meld's cards go in any order."""
        if not isinstance(text, str):
            raise ValueError(f"an action's text must be a string, not {shown(text)}")
        words = re.split(r"[\s,;]+", text.replace("\ufeff", "").lower())
        verbs = [word for word in words if word in self._verbs]
        try:
            named = sorted(cards.parse(" ".join(w for w in words if w not in self._verbs)))
            return self._action_ids[tuple(verbs), tuple(named)]
        except (KeyError, ValueError):
            raise ValueError(
                f"{shown(text)} is no action of {self.title}, which has: {self._action_forms}"
            ) from None

    @property
    def observation_size(self) -> int:
        return self._layout.size

    @property
    def observation_bounds(self) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
        """The lowest and the highest value of each element of an observation."""
        return self._layout.low.copy(), self._layout.high.copy()

    def decode(self, observation: ArrayLike) -> Decoded:
        """Named views of an observation, or of many. See docs/observations.md for the names."""
        return self._layout.decode(observation)

    def describe(self, observation: ArrayLike) -> str:
        """One observation as text. Seats are counted from the observer, which is "you"."""
        seen = self.decode(self._layout.checked_one(observation))
        step = "draw" if seen.phase == DRAW else "play"
        turn = f"To {step}: {self._seat_name(seen.player)}."
        lines = [
            f"{self.title}, round {seen.round}. Rounds played: {seen.rounds_played}. "
            f"Turns this round: {seen.turns}. Dealer: {self._seat_name(seen.dealer)}.",
            "The match is over." if seen.phase == OVER else turn,
            f"Your hand: {card_list(seen.hand)}",
            f"Face up: {card_list(seen.top)}. "
            f"Cards in the pile: {seen.pile_size}, in the stock: {seen.stock_size}.",
            *self._describe_table(seen),
        ]
        for seat in range(self.players):
            facts = [
                f"total {seen.total[seat]}",
                f"{seen.hand_size[seat]} cards",
                f"seen to hold {card_list(seen.known[seat])}",
                f"discarded {card_list(seen.discarded[seat])}",
                f"passed over {card_list(seen.passed[seat])}",
                *self._describe_seat(seen, seat),
            ]
            lines.append(f"{self._seat_name(seat).capitalize()}: {'; '.join(facts)}")
        return "\n".join(lines)

    @property
    @abc.abstractmethod
    def deck(self) -> tuple[int, ...]:
        """Every card in play, copies included."""

    @abc.abstractmethod
    def meld_rules(self, round: int) -> MeldRules:
        """What the solver needs to know of a round, by its number."""

    @abc.abstractmethod
    def hand_size(self, round: int) -> int:
        """How many cards a round deals to each seat."""

    # Each game also fills in the private methods below, for `Game` and the kernels.

    _action_forms: ClassVar[str]

    @abc.abstractmethod
    def _own_options(self) -> dict[str, Any]:
        """Values for the fields of `state.OPTIONS`."""

    @abc.abstractmethod
    def _own_limits(self) -> dict[str, int]:
        """The bounds that the observation's fields name."""

    @abc.abstractmethod
    def _describe_table(self, seen: Decoded) -> list[str]: ...

    @abc.abstractmethod
    def _describe_seat(self, seen: Decoded, seat: int) -> list[str]: ...

    @abc.abstractmethod
    def _why_not_play(self, state: Any, action: int) -> str:
        """Why the mask forbids an action after the draw, when the cards it names are held."""

    @abc.abstractmethod
    def _round_result(self, states: NDArray[Any], **shared: Any) -> RoundResult: ...

    def _table(self, states: NDArray[Any]) -> tuple[Meld, ...]:
        return ()

    def _why_not(self, state: Any, action: int) -> str:
        """Words for a refusal. The kernels alone decide what is legal."""
        if state["phase"] == OVER:
            return "the match is over"
        if action <= DRAW_DISCARD:
            drawn = state["phase"] != DRAW
            return "you have drawn already" if drawn else "a last turn draws from the stock only"
        if state["phase"] == DRAW:
            return "you must draw first"
        hand = unpack(state["seats"][state["player"]]["hand"])
        missing = [card for card in self._cards_of(action) if card not in hand]
        return (
            f"you do not hold {cards.text(missing)}"
            if missing
            else self._why_not_play(state, action)
        )

    def _last_round(self, states: NDArray[Any]) -> RoundResult | None:
        state = states[0]
        if not state["last_round"]:
            return None
        return self._round_result(
            states,
            number=int(state["last_round"]),
            went_out=None if state["went_out"] == NOBODY else int(state["went_out"]),
            scores=tuple(state["seats"]["score"][: self.players].tolist()),
            hands=tuple(unpack(hand) for hand in state["last_hands"][: self.players]),
        )

    def _check(self, name: str, low: int, high: int) -> None:
        object.__setattr__(self, name, whole_number(name, getattr(self, name), low, high))

    def _check_table(self, most_players: int) -> None:
        self._check("players", 2, most_players)
        self._check("max_turns", 1, INT16_MAX // self.players)

    @staticmethod
    def _seat_name(seat: Any) -> str:
        return f"seat +{seat}" if seat else "you"

    @classmethod
    def _cards_of(cls, action: int) -> tuple[int, ...]:
        return tuple(cards.ids(w for w in cls.action_names[action].split() if not w.islower()))

    @functools.cached_property
    def _verbs(self) -> frozenset[str]:
        return frozenset(
            word for name in self.action_names for word in name.split() if word.islower()
        )

    @functools.cached_property
    def _action_ids(self) -> dict[tuple[tuple[str, ...], tuple[int, ...]], int]:
        return {
            (tuple(word for word in name.split() if word.islower()), self._cards_of(action)): action
            for action, name in enumerate(self.action_names)
        }

    @functools.cached_property
    def _options(self) -> NDArray[Any]:
        options = np.zeros(1, OPTIONS)
        shared = {
            "players": self.players,
            "max_turns": self.max_turns,
            "sign": self._sign,
            "decks": self.deck.count(0),
            "jokers": self.deck.count(cards.JOKER),
        }
        for name, value in (shared | self._own_options()).items():
            options[name] = value
        return options

    @functools.cached_property
    def _layout(self) -> ObservationLayout:
        shared = {
            "cards": len(self.deck),
            "last_seat": self.players - 1,
            "turns": self.players * self.max_turns,
        }
        copies = np.maximum(cards.counts(self.deck), 1)  # a space's bounds should not meet
        fields = self._engine.head_fields, self._engine.seat_fields
        return ObservationLayout(
            *fields, self.players, shared | {"copies": copies} | self._own_limits()
        )

    def __getstate__(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def checked_rules(rules: object) -> Rules:
    if not isinstance(rules, Rules):
        raise ValueError(f"rules must be PayMeRules or RummyRules, not {shown(rules)}")
    return rules
