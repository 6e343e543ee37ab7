"""Gin's own words."""

from collections.abc import Sequence
from typing import Any

from paynme_env import cards, melds
from paynme_env._core.bits import unpack
from paynme_env._core.solver.types import Layout, Meld
from paynme_env._core.state import DRAW_DISCARD, NO_CARD
from paynme_env._core.view import Decoded
from paynme_env._rulebook import Part, Snapshot, Words, counted, top_first
from paynme_env.games.gin.engine import KNOCK, OFFER, PASS, WALL

_IN_WORDS = dict(enumerate(("three", "four", "five", "six", "seven", "eight", "nine", "ten"), 3))


def _ordinal(number: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if 10 < number < 14 else number % 10, "th")
    return f"{number}{ending}"


class GinWords(Words):
    def explain_play(self) -> list[str]:
        rules, card = self.rules, self.example_card
        limit = (
            "the value of the round's first face-up card, or 0 if that is an ace"
            if rules.oklahoma
            else rules.knock_limit
        )
        but = " but one just taken from the pile" if rules.keep_taken else ""
        less = "as little or less" if rules.tie_undercuts else "less"
        return [
            f"Each round deals {rules.cards_dealt} cards each. "
            "The match ends after a round that leaves "
            f"anyone with {rules.target} or more, or after {counted(rules.max_rounds, 'round')}.",
            "The first card: the first player may take it (`draw discard`) or `pass`, and after a "
            "pass the dealer may. If both pass, the first player must `draw stock`.",
            "A turn: take the top card of the stock (`draw stock`) or of the pile "
            f"(`draw discard`). Then discard any card{but} (`discard {card}`), or discard it and "
            f"knock (`knock {card}`) if the other {_IN_WORDS[rules.cards_dealt]} "
            f"have deadwood of at most {limit}. Deadwood is the "
            "worth of the cards in no meld: 1 for an ace, 10 for J, Q and K, and their number for "
            "the others. Melds stay in the hand until the round ends.",
            "Scoring: a knock with no deadwood is gin, and scores the other's deadwood plus "
            f"{rules.gin_bonus}. After any other knock, the other player first adds cards to the "
            "knocker's melds (lay-offs), which is done for them in the cheapest way. The knocker "
            f"scores the difference in deadwood, unless the other has {less}: then the other "
            f"scores the difference plus {rules.undercut_bonus} (an undercut).",
            self._explain_limits(),
        ]

    def _explain_limits(self) -> str:
        rules, wall = self.rules, f"{WALL} cards left in the stock (the wall)"
        at_the_wall = (
            f"with {wall}, a player may take the face-up card only to knock, or may `pass`, "
            "which ends the round"
            if rules.take_at_wall
            else f"the round ends when a turn would begin with {wall}"
        )
        stalling = (
            "when two turns in a row each discard the card that they took from the pile, and "
        )
        return (
            f"Limits: {at_the_wall}. The round also ends {'' if rules.keep_taken else stalling}"
            f"on the {_ordinal(rules.max_takes)} `draw discard`. "
            "A round without a knock scores nothing."
        )

    def goes_out(self, action: int, before: Snapshot) -> bool:
        return KNOCK <= action < PASS

    def describe_table(self, seen: Decoded) -> list[str]:
        lines = [f"Knock limit: {seen.knock_limit}.", f"Pile, top first: {top_first(seen.pile)}"]
        if seen.passes:
            lines.append(f"Passes on the first card: {seen.passes}.")
        if seen.takes:
            last = _ordinal(self.rules.max_takes)
            lines.append(f"Cards taken from the pile: {seen.takes}. The {last} ends the round.")
        if seen.returned:
            lines.append("The last turn discarded the card that it took from the pile.")
        if seen.taken != NO_CARD:
            lines.append(f"Taken from the pile this turn: {cards.NAMES[seen.taken]}")
        return lines

    def why_not_before_draw(self, state: Any, action: int) -> str:
        if state["stock_size"] == WALL:
            return "at the wall you pass, or take the face-up card if you can then knock"
        if state["phase"] == OFFER:
            return "you take the first card with `draw discard`, or you pass"
        if action == DRAW_DISCARD:
            return "you both passed the first card, so you must draw from the stock"
        return super().why_not_before_draw(state, action)

    def why_not_after_draw(self, state: Any, action: int) -> str:
        if action == PASS:
            return "after a draw you discard or knock"
        if self.rules.keep_taken and self.actions.cards[action] == (state["taken"],):
            return (
                f"you have just taken {cards.NAMES[state['taken']]}, so you must keep it this turn"
            )
        if action < KNOCK:
            return "after taking a card at the wall you must knock"
        hand = set(unpack(state["seats"][state["player"]]["hand"])) - {action - KNOCK}
        layout = melds.arrange(sorted(hand), self.rules.meld_rules())
        return (
            f"that leaves {layout.cost} points of deadwood ({cards.text(layout.loose)}), "
            f"and the limit is {state['knock_limit']}"
        )

    def goal(self) -> str:
        return f"Target: {self.rules.target}"

    def turn_note(self, seen: Decoded) -> str:
        wall = "the wall; " if seen.stock_size == WALL and seen.phase == OFFER else ""
        return f"{wall}knock at {seen.knock_limit}"

    def layouts(self, result: Any) -> Sequence[Layout]:
        return result.layouts

    def table_at_the_end(self, result: Any) -> tuple[Meld, ...] | None:
        return None if result.went_out is None else result.layouts[1 - result.went_out].table

    def score_notes(self, result: Any, seat: int) -> tuple[str, ...]:
        deadwood = result.layouts[seat].cost
        if seat == result.went_out:
            return (f"knocked with {deadwood}" if deadwood else "gin",)
        return (
            f"undercut with {deadwood}"
            if seat == self.round_winner(result)
            else f"deadwood {deadwood}",
        )

    def score_parts(self, result: Any, seat: int) -> list[Part]:
        if seat != self.round_winner(result):
            return []
        own, others = result.layouts[seat].cost, result.layouts[1 - seat].cost
        parts = [Part("for the other's deadwood", others), Part("for own deadwood", -own)]
        if seat != result.went_out:
            return [*parts, Part("as the undercut bonus", self.rules.undercut_bonus)]
        return parts if own else [parts[0], Part("as the gin bonus", self.rules.gin_bonus)]

    def ending(self, result: Any, names: Sequence[str]) -> str:
        if (winner := self.round_winner(result)) is None:
            return "nobody knocked"
        if winner != result.went_out:
            return f"{names[winner]} won it by an undercut"
        return f"{names[winner]} {'knocked' if result.layouts[winner].cost else 'went gin'}"

    def round_winner(self, result: Any) -> int | None:
        knocker: int | None = result.went_out
        if knocker is None:
            return None
        own, others = result.layouts[knocker].cost, result.layouts[1 - knocker].cost
        is_undercut = others < own or (others == own > 0 and self.rules.tie_undercuts)
        return 1 - knocker if is_undercut else knocker
