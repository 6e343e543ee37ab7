"""What every game says alike, and the places where each has words of its own.

Words hold no rule: the kernels alone decide what is legal and what it scores.
"""

import abc
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_env import cards, melds
from paynme_env._bits.cardset import unpack
from paynme_env._engine.observation import Decoded
from paynme_env._engine.state import DRAW_DISCARD, OVER, PLAY
from paynme_env._rulebook.actions import Actions
from paynme_env._rulebook.results import Snapshot
from paynme_env._solver.types import Layout, Meld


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
    """`seen` is a decoded observation, and `state` one record of the engine's state."""

    def __init__(self, rules: Any, actions: Actions) -> None:
        self.rules, self.actions = rules, actions

    # The rules:

    def explain(self) -> str:
        rules, best = self.rules, "highest" if self.rules.sign > 0 else "lowest"
        jokers = rules.deck.count(cards.JOKER)
        deck = f"{counted(rules.deck.count(0), 'deck')} of 52 cards"
        deck += f" and {counted(jokers, 'joker')}" if jokers else ""
        paragraphs = [
            f"{self._name()}, for {rules.players} players, with {deck}. "
            f"The {best} total at the end wins, and a tie shares the win.",
            "Cards: a rank (A, 2 to 10, J, Q, K) and a suit (S, H, D, C), as in 10H"
            f"{'; JK is a joker' if jokers else ''}. "
            "The stock lies face down and the pile face up, starting with one card. "
            "The player after the dealer starts, and the deal moves on each round.",
            f"Melds: {self.explain_sets()} "
            f"A run is 3 or more cards in sequence in one suit. {self.explain_melds()}",
            *self.explain_play(),
            f"Moves are written: {self.actions.examples}.",
        ]
        return "\n".join(paragraphs)

    def _name(self) -> str:
        for name, options in self.rules.presets.items():
            if all(getattr(self.rules, option) == value for option, value in options.items()):
                return f"{name.replace('-', ' ').title()}, a form of {self.rules.title}"
        return self.rules.title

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
