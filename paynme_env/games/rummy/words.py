"""Rummy's own words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paynme_env import cards, melds
from paynme_env._core.state import DRAW_STOCK, NO_CARD
from paynme_env._core.view import Decoded
from paynme_env._rulebook import Part, Snapshot, Words, card_list, counted, top_first
from paynme_env.games.rummy.engine import LAY_OFF_RUN, LAY_OFF_SET, MELD, RUMMY, fits


class RummyWords(Words):
    def explain_play(self) -> list[str]:
        rules = self.rules
        melds_a_turn = "any number of melds" if rules.many_melds else "one meld"
        scoring = (
            "only the player who goes out scores, and gains the cards that the others hold"
            if rules.winner_collects
            else "each player gains the cards that they put on the table, and loses the cards "
            "that they hold"
        )
        return [
            f"Each round deals {rules.hand_size()} cards each. The match ends after a round that "
            f"leaves anyone with {rules.target} or more, "
            f"or after {counted(rules.max_rounds, 'round')}.",
            "A turn: take the top card of the stock (`draw stock`) or of the pile "
            "(`draw discard`). If the stock is empty, `draw stock` first turns the pile over, "
            f"unshuffled. Then, in any order, you may put {melds_a_turn} on the table "
            "(`meld 7H 8H 9H`) "
            "and add any number of cards to anyone's melds (`lay off 10H run`, `lay off 7S set`). "
            "A discard (`discard 7H`) ends the turn. A card just taken from the pile cannot be "
            "discarded, nor left as your only card unless it can be laid off.",
            "Going out: the round ends when a hand is empty, with or without a discard. It is a "
            "rummy if that player had no card on the table before this turn. Straight after the "
            "draw, such a player may say `rummy` to play the whole hand at once, in any number of "
            "melds and lay-offs, with at most one discard. The round also ends when each player "
            f"has had {counted(rules.max_turns, 'turn')}.",
            f"Scoring: {scoring}, even melds. After a rummy the held cards count double. An ace is "
            "worth 1, J, Q and K are worth 10, and the others their number. Deadwood is the "
            "worth of the cards in a hand that are in no meld.",
        ]

    def goes_out(self, action: int, before: Snapshot) -> bool:
        return action == RUMMY or len(self.actions.cards[action]) == len(
            before.hands[before.player]
        )

    def coming_card(self, seen: Decoded) -> int | None:
        top = np.flatnonzero(seen.stock == 1)
        return int(top[0]) if len(top) else None

    def describe_table(self, seen: Decoded) -> list[str]:
        table: list[list[int]] = []
        for card in np.flatnonzero(seen.runs).tolist():
            table += [[]] if seen.runs[card] == 2 or not table else []
            table[-1].append(card)
        table += [[c for c in range(rank, 52, 13) if seen.sets[c]] for rank in range(13)]
        lines = [
            "Table: " + (" ".join(f"[{cards.text(meld)}]" for meld in table if meld) or "empty"),
            f"Pile, top first: {top_first(seen.pile)}",
        ]
        if seen.stock_is_public:
            lines.append(f"Stock, top first: {top_first(seen.stock)}")
        if seen.taken != NO_CARD:
            lines.append(f"Taken from the pile this turn: {cards.NAMES[seen.taken]}")
        spent = seen.melded and not self.rules.many_melds
        return [*lines, "This turn has had its meld."] if spent else lines

    def describe_seat(self, seen: Decoded, seat: int) -> list[str]:
        return [f"laid {card_list(seen.laid[seat])}", *([] if seen.opened[seat] else ["may rummy"])]

    def why_not_after_draw(self, state: Any, action: int) -> str:
        if action < LAY_OFF_RUN:
            return "a card taken from the pile cannot be discarded in the same turn"
        if action == RUMMY:
            if state["seats"][state["player"]]["laid"]:
                return "`rummy` is only for a player with no card on the table"
            return "your hand cannot be played at once with at most one discard"
        if action >= MELD and state["melded"] and not self.rules.many_melds:
            return "a turn has at most one meld"
        if action < RUMMY:
            kind, (card,) = "run" if action < LAY_OFF_SET else "set", self.actions.cards[action]
            if not fits(int(state["runs"]), int(state["sets"]), card, kind == "run"):
                return f"{cards.NAMES[card]} fits no {kind} on the table"
        return f"it would leave only {cards.NAMES[state['taken']]}, which you have just taken"

    def tell(self, action: int, before: Snapshot) -> str:
        turned = action == DRAW_STOCK and not before.stock
        return ("turned the pile over and " if turned else "") + super().tell(action, before)

    def goal(self) -> str:
        return f"Target: {self.rules.target}"

    def laid(self, seen: Decoded, seat: int) -> Sequence[int]:
        return cards.from_counts(seen.laid[seat])

    def score_notes(self, result: Any, seat: int) -> tuple[str, ...]:
        if seat == result.went_out:
            return ("rummy",) if result.rummy else ("went out",)
        held = f"held {self._held(result, seat)}" + (" x 2" if result.rummy else "")
        return (
            held if self.rules.winner_collects else f"melded {self._melded(result, seat)}, {held}",
        )

    def score_parts(self, result: Any, seat: int) -> list[Part]:
        if not self.rules.winner_collects:
            melded = [Part("for cards melded", self._melded(result, seat))]
            held = Part("for cards held", -self._held(result, seat))
        elif seat == result.went_out:
            others = sum(self._held(result, other) for other in range(self.rules.players))
            melded, held = [], Part("for the cards that the others held", others)
        else:
            return []
        again = [Part("again for the rummy", held.points)] * result.rummy
        return [*melded, held, *again] if held.points else melded

    def _held(self, result: Any, seat: int) -> int:
        return int(melds.card_costs(self.rules.meld_rules())[list(result.hands[seat])].sum())

    def _melded(self, result: Any, seat: int) -> int:
        """The worth of the cards that a seat put on the table."""
        return int(result.scores[seat]) + self._held(result, seat) * (2 if result.rummy else 1)
