"""Pay Me's own words."""

from collections.abc import Sequence
from typing import Any

from paynme_env import cards, melds
from paynme_env._kit.bits import unpack
from paynme_env._kit.engine import DRAW_DISCARD, NO_CARD, NOBODY
from paynme_env._kit.rulebook import Decoded, Words, card_list, seat_name
from paynme_env.games.pay_me._actions import PAY_ME, PAY_ME_DISCARDING
from paynme_env.melds import Layout, Meld

_RANK_WORDS = (*cards.RANKS[:10], "jack", "queen", "king")


class PayMeWords(Words):
    def describe_table(self, seen: Decoded) -> list[str]:
        wild_rank = cards.RANKS[self.rules.meld_rules(int(seen.round)).wild_rank]
        lines = [f"Wild: jokers, 2s and {wild_rank}s.", f"Pile: {card_list(seen.pile)}"]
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
        jokers = "jokers, " if cards.JOKER in self.rules.deck else ""
        return f"{jokers}2s and {_RANK_WORDS[self.rules.meld_rules(round).wild_rank]}s"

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
