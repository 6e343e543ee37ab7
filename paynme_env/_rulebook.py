"""What a game says of itself in Python: its actions, its rounds' results, and its words."""

import abc
import dataclasses
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from paynme_env import cards, melds
from paynme_env._core.bits import unpack
from paynme_env._core.solver.types import Layout, Meld
from paynme_env._core.state import DRAW_DISCARD, OVER, PLAY
from paynme_env._core.view import Decoded

# Actions: each is a verb, and the cards that it names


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
        self._each_form = forms
        self.verb_index = np.array([self.verbs.index(form.verb) for form in self.forms])
        self.card_table = np.zeros((len(self.names), cards.NUM_CARDS), np.bool_)
        for action, named in enumerate(self.cards):
            self.card_table[action, list(named)] = True
        self.by_name = {name: action for action, name in enumerate(self.names)}
        self._words = {word for verb in self.verbs for word in verb.split()}
        self._ids = {(self.forms[i].verb, named): i for i, named in enumerate(self.cards)}

    def examples(self, named: Sequence[int]) -> str:
        """One action of each form, with the first of these cards."""
        return ", ".join(
            form.written.format(cards.text(named[: len(form.cards[0])])) for form in self._each_form
        )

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


# Positions and finished rounds


@dataclass(frozen=True)
class RoundResult:
    """A finished round.

    Attributes:
        number: the round's number.
        went_out: the seat that went out, declared or knocked, or None.
        scores: each seat's, in this round.
        hands: the cards that each seat still held.
    """

    number: int
    went_out: int | None
    scores: tuple[int, ...]
    hands: tuple[tuple[int, ...], ...]

    def seen_from(self, seat: int) -> Self:
        """With the seats counted from that one. Every tuple in a result is by seat."""
        turned: dict[str, Any] = {
            name: (*values[seat:], *values[:seat])
            for name, values in vars(self).items()
            if isinstance(values, tuple)
        }
        went_out = None if self.went_out is None else (self.went_out - seat) % len(self.scores)
        return dataclasses.replace(self, went_out=went_out, **turned)


@dataclass(frozen=True)
class Snapshot:
    """Every card's place. `stock` and `pile` are top first; `table` has the melds laid in play."""

    round: int
    dealer: int
    player: int
    hands: tuple[tuple[int, ...], ...]
    stock: tuple[int, ...]
    pile: tuple[int, ...]
    table: tuple[Meld, ...]
    scores: tuple[int, ...]


# Words


class Part(NamedTuple):
    """One term of a score, read as "25 as the gin bonus"."""

    words: str
    points: int


def card_list(counts: Iterable[int]) -> str:
    return cards.text(cards.from_counts(counts)) or "none"


def top_first(depths: NDArray[Any]) -> str:
    """The cards of an observation's field that holds each card's depth."""
    return cards.text(sorted(np.flatnonzero(depths), key=lambda card: depths[card])) or "none"


def seat_name(seat: Any) -> str:
    """Of a seat that is counted from the observer."""
    return f"seat +{seat}" if seat else "you"


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"


class Words(abc.ABC):
    """What every game says alike, and the places where each has words of its own.

    Words hold no rule: the kernels alone decide what is legal and what it scores. `seen` is a
    decoded observation, and `state` one record of the engine's state.
    """

    def __init__(self, rules: Any, actions: Actions) -> None:
        self.rules, self.actions = rules, actions
        named = _EXAMPLE if _EXAMPLE[0] in rules.deck else rules._suited_cards()[-3:]
        self.example_card, self.example_moves = cards.NAMES[named[0]], actions.examples(named)

    # The rules:

    def explain(self) -> str:
        rules, best = self.rules, "highest" if self.rules.sign > 0 else "lowest"
        jokers = rules.deck.count(cards.JOKER)
        suited = rules._suited_cards()
        deck = f"{counted(rules.deck.count(0), 'deck')} of {len(suited)} cards"
        deck += f" and {counted(jokers, 'joker')}" if jokers else ""
        paragraphs = [
            f"{self._name()}, for {rules.players} players, with {deck}. "
            f"The {best} total at the end wins, and a tie shares the win.",
            f"Cards: {self._explain_cards()}"
            f"{'; JK is a joker' if jokers else ''}. "
            "The stock lies face down and the pile face up, starting with one card. "
            "The player after the dealer starts, and the deal moves on each round.",
            f"Melds: {self.explain_sets()} "
            f"A run is 3 or more cards in sequence in one suit. {self.explain_melds()}",
            *self.explain_play(),
            f"Moves are written: {self.example_moves}.",
        ]
        return "\n".join(paragraphs)

    def _name(self) -> str:
        for name, options in self.rules.presets.items():
            if all(getattr(self.rules, option) == value for option, value in options.items()):
                return f"{self.rules._preset_title(name)}, a form of {self.rules.title}"
        return self.rules.title

    def _explain_cards(self) -> str:
        rules = self.rules
        if not rules._short_pack():
            return "a rank (A, 2 to 10, J, Q, K) and a suit (S, H, D, C), as in 10H"
        ranks, suits = ", ".join(cards.RANKS[: rules.ranks]), ", ".join(cards.SUITS[: rules.suits])
        example = cards.NAMES[rules._suited_cards()[-1]]
        return f"the pack is short, so only a rank ({ranks}) and a suit ({suits}), as in {example}"

    def at_this_table(self) -> str:
        """The game, with what decides its cards."""
        short = self.rules._short_pack()
        return f"{self.rules.title} for {self.rules.players} players{short and f' with {short}'}"

    def explain_sets(self) -> str:
        return "a set is 3 or 4 cards of one rank in different suits."

    def explain_melds(self) -> str:
        """What the game adds to the meaning of a set and a run."""
        return "The ace is low only."

    @abc.abstractmethod
    def explain_play(self) -> list[str]:
        """Paragraphs on the deal, a turn, the ending and the scoring, with every option in them."""

    @abc.abstractmethod
    def goes_out(self, action: int, before: Snapshot) -> bool:
        """Whether the player would go out by a legal action, or declare."""

    # An observation:

    def is_last_turn(self, seen: Decoded) -> bool:
        """Whether someone has gone out, and the others are each having one more turn."""
        return False

    def lays_off_last_turns(self) -> bool:
        """Whether the cards that a last turn leaves may still be laid off."""
        return False

    def coming_card(self, seen: Decoded) -> int | None:
        """The stock's top card, if everyone knows it."""
        return None

    def describe(self, seen: Decoded) -> str:
        turn = f"To {self.rules.phases[seen.phase]}: {seat_name(seen.player)}."
        lines = [
            f"{self.rules.title}, round {seen.round}. Rounds played: {seen.rounds_played}. "
            f"Turns this round: {seen.turns}. Dealer: {seat_name(seen.dealer)}.",
            "The match is over." if seen.phase == OVER else turn,
            f"Your hand: {card_list(seen.hand)}",
            f"Face up: {card_list(seen.top)}. "
            f"Cards in the pile: {seen.pile_size}, in the stock: {seen.stock_size}.",
            *self.describe_table(seen),
        ]
        for seat in range(self.rules.players):
            facts = [
                f"total {seen.total[seat]}",
                f"{seen.hand_size[seat]} cards",
                f"seen to hold {card_list(seen.known[seat])}",
                f"discarded {card_list(seen.discarded[seat])}",
                f"passed over {card_list(seen.passed[seat])}",
                *self.describe_seat(seen, seat),
            ]
            lines.append(f"{seat_name(seat).capitalize()}: {'; '.join(facts)}")
        return "\n".join(lines)

    @abc.abstractmethod
    def describe_table(self, seen: Decoded) -> list[str]:
        """Lines for the game's own fields."""

    def describe_seat(self, seen: Decoded, seat: int) -> list[str]:
        return []

    def wild_cards(self, round: int) -> str:
        """Such as "jokers, 2s and kings"; empty if no card is wild."""
        return ""

    # A refusal:

    def why_not(self, state: Any, action: int) -> str:
        if state["phase"] == OVER:
            return "the match is over"
        if state["phase"] != PLAY:
            return self.why_not_before_draw(state, action)
        if action <= DRAW_DISCARD:
            return "you have drawn already"
        hand = unpack(state["seats"][state["player"]]["hand"])
        if missing := [card for card in self.actions.cards[action] if card not in hand]:
            return f"you do not hold {cards.text(missing)}"
        return self.why_not_after_draw(state, action)

    def why_not_before_draw(self, state: Any, action: int) -> str:
        return "you must draw first"

    @abc.abstractmethod
    def why_not_after_draw(self, state: Any, action: int) -> str:
        """The player holds the cards that the action names."""

    # The table, as it is drawn:

    def tell(self, action: int, before: Snapshot) -> str:
        """What the player did, with `{}` for the cards that moved."""
        return self.actions.forms[action].told

    def progress(self, round: int, place: int) -> str:
        """Such as "Round 2 of 11". `place` counts the rounds that were played before it."""
        most = self.rules.max_rounds
        if most == 1:
            return "Round 1 of 1"
        is_only_a_safeguard = most >= type(self.rules).max_rounds
        return f"Round {round}" if is_only_a_safeguard else f"Round {round} of at most {most}"

    def goal(self) -> str:
        """Beside the round's number, such as "Target: 500"."""
        return ""

    def laid(self, seen: Decoded, seat: int) -> Sequence[int]:
        """The cards that a seat has put on the table in play."""
        return ()

    def seat_notes(self, seen: Decoded, seat: int) -> tuple[str, ...]:
        """Beside a seat's name, during play."""
        return ()

    def turn_note(self, seen: Decoded) -> str:
        """Beside the name of the seat that is to act."""
        return ""

    def layouts(self, result: Any) -> Sequence[Layout]:
        """Each hand of a finished round, as it is shown."""
        meld_rules = self.rules.meld_rules(result.number)
        return [melds.arrange(hand, meld_rules) for hand in result.hands]

    def table_at_the_end(self, result: Any) -> tuple[Meld, ...] | None:
        """The melds that a round's scoring put on the table; None if it left the table alone."""
        return None

    def score_notes(self, result: Any, seat: int) -> tuple[str, ...]:
        """How a seat came by its score."""
        return ("went out",) if seat == result.went_out else ()

    @abc.abstractmethod
    def score_parts(self, result: Any, seat: int) -> list[Part]:
        """They add up to the seat's score in the round."""

    def ending(self, result: Any, names: Sequence[str]) -> str:
        """How a round ended, such as "north went out"."""
        return f"{'nobody' if result.went_out is None else names[result.went_out]} went out"

    def round_winner(self, result: Any) -> int | None:
        went_out: int | None = result.went_out
        return went_out
