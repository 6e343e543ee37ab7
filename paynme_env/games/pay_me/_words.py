"""Pay Me's own words."""

from collections.abc import Sequence
from typing import Any

from paynme_env import cards, melds
from paynme_env._kit.bits import unpack
from paynme_env._kit.engine import DRAW_DISCARD, NO_CARD, NOBODY
from paynme_env._kit.rulebook import Decoded, Words, card_list, counted, seat_name
from paynme_env.game import Snapshot
from paynme_env.games.pay_me._actions import PAY_ME, PAY_ME_DISCARDING
from paynme_env.melds import Layout, Meld

_RANK_WORDS = (*cards.RANKS[:10], "jack", "queen", "king")


class PayMeWords(Words):
    def explain_melds(self) -> str:
        ace = (
            "An ace comes before the 2 or after the king, but a run does not wrap round."
            if self.rules.ace_high
            else super().explain_melds()
        )
        own_place = (
            "A wild card in its own place does not count as one."
            if self.rules.wild_as_natural
            else "A wild card counts as one even in its own place."
        )
        return (
            f"{ace} A wild card stands for any card, "
            f"but at most half of a meld may be wild cards. {own_place}"
        )

    def explain_play(self) -> list[str]:
        rules = self.rules
        lay_offs = (
            "The others, in turn, make their own melds and add cards to the declarer's (lay-offs)"
            if rules.lay_offs
            else "Nobody lays off: the others make only their own melds"
        )
        refill = (
            "An empty stock is refilled by shuffling the pile under its top card, "
            f"at most {counted(rules.reshuffles, 'time')} a round. "
        )
        return [
            self._explain_rounds(),
            "A turn: take the top card of the stock (`draw stock`) or of the pile "
            "(`draw discard`). Then discard any card (`discard 7H`), or declare: `pay me 7H` "
            "discards that card if all the others are in melds, and `pay me` discards nothing "
            "if every card is. Melds stay in the hand until the round ends.",
            "After a declaration each other player has one last turn: `draw stock`, and then "
            "a discard, or `pay me` to keep a hand that is all melds.",
            f"Scoring: points are penalties. The declarer gets 0. {lay_offs}, which is done for "
            "them in the cheapest way. Each card left loose costs 15 if it is wild, and otherwise "
            "5 (A to 7) or 10 (8 to K). Deadwood is that cost without lay-offs.",
            f"Limits: {refill if rules.reshuffles else ''}If nobody has declared, the round ends "
            "when a turn would begin with no stock, or when each player has had "
            f"{counted(rules.max_turns, 'turn')}. Everyone then scores their deadwood.",
        ]

    def _explain_rounds(self) -> str:
        first, *later = rounds = self.rules.rounds
        if not later:
            return (
                f"The match is round {first} alone, which deals {self.rules.hand_size(first)} "
                f"cards each. Wild: {self.wild_cards(first)}."
            )
        in_sequence = rounds == tuple(range(first, first + len(rounds)))
        listed = f"{first} to {rounds[-1]}" if in_sequence else ", ".join(map(str, rounds))
        return (
            f"The match is rounds {listed}. A round deals each player two cards more than its "
            f"number. Wild: {self._always_wild()} and the rank that matches the cards dealt "
            "(jacks for 11 cards, queens for 12, kings for 13)."
        )

    def goes_out(self, action: int, before: Snapshot) -> bool:
        return action >= PAY_ME_DISCARDING

    def describe_table(self, seen: Decoded) -> list[str]:
        lines = [f"Wild: {self.wild_cards(int(seen.round))}.", f"Pile: {card_list(seen.pile)}"]
        if seen.under_top != NO_CARD:
            lines.append(f"Under the face-up card: {cards.NAMES[seen.under_top]}")
        if seen.stock.any():
            lines.append(
                f"Reshuffles: {seen.reshuffles}. The stock is among: {card_list(seen.stock)}"
            )
        if seen.declarer != NOBODY:
            lines.append(f"Declarer: {seat_name(seen.declarer)}. These are last turns.")
        return lines

    def describe_seat(self, seen: Decoded, seat: int) -> list[str]:
        return ["said pay me"] if seen.said_pay_me[seat] else []

    def wild_cards(self, round: int) -> str:
        return f"{self._always_wild()} and {_RANK_WORDS[self.rules.meld_rules(round).wild_rank]}s"

    def _always_wild(self) -> str:
        return "jokers, 2s" if cards.JOKER in self.rules.deck else "2s"

    def why_not_before_draw(self, state: Any, action: int) -> str:
        if action == DRAW_DISCARD:
            return "a last turn draws from the stock only"
        return super().why_not_before_draw(state, action)

    def why_not_after_draw(self, state: Any, action: int) -> str:
        hand = list(unpack(state["seats"][state["player"]]["hand"]))
        if action != PAY_ME:
            if state["declarer"] != NOBODY:
                return "in a last turn you discard, or say `pay me` and keep all your cards"
            hand.remove(action - PAY_ME_DISCARDING)
        layout = melds.arrange(hand, self.rules.meld_rules(state["round"]))
        return f"that leaves {layout.cost} points of deadwood ({cards.text(layout.loose)})"

    def seat_notes(self, seen: Decoded, seat: int) -> tuple[str, ...]:
        return ("said pay me",) if seat == seen.declarer else ()

    def turn_note(self, seen: Decoded) -> str:
        return "" if seen.declarer == NOBODY else "last turn"

    def layouts(self, result: Any) -> Sequence[Layout]:
        return result.layouts

    def table_at_the_end(self, result: Any) -> tuple[Meld, ...] | None:
        """The seat before the declarer laid off last."""
        return None if result.went_out is None else result.layouts[result.went_out - 1].table
