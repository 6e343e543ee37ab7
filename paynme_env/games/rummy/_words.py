"""Rummy's own words."""

from typing import Any

import numpy as np

from paynme_env import cards, melds
from paynme_env._kit.engine import DRAW_STOCK, NO_CARD
from paynme_env._kit.rulebook import Decoded, Words, card_list, top_first
from paynme_env.game import Snapshot
from paynme_env.games.rummy._actions import LAY_OFF_RUN, LAY_OFF_SET, MELD, RUMMY
from paynme_env.games.rummy._table import fits


class RummyWords(Words):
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
        return [*lines, "This turn has had its meld."] if seen.melded else lines

    def describe_seat(self, seen: Decoded, seat: int) -> list[str]:
        return [f"laid {card_list(seen.laid[seat])}", *([] if seen.opened[seat] else ["may rummy"])]

    def why_not_after_draw(self, state: Any, action: int) -> str:
        if action < LAY_OFF_RUN:
            return "a card taken from the pile cannot be discarded in the same turn"
        if action == RUMMY:
            if state["seats"][state["player"]]["laid"]:
                return "`rummy` is only for a player with no card on the table"
            return "your hand cannot be played at once with at most one discard"
        if action >= MELD and state["melded"]:
            return "a turn has at most one meld"
        if action < RUMMY:
            kind, (card,) = "run" if action < LAY_OFF_SET else "set", self.actions.cards[action]
            if not fits(int(state["runs"]), int(state["sets"]), card, kind == "run"):
                return f"{cards.NAMES[card]} fits no {kind} on the table"
        return f"it would leave only {cards.NAMES[state['taken']]}, which you have just taken"

    def tell(self, action: int, before: Snapshot) -> str:
        turned = action == DRAW_STOCK and not before.stock
        return ("turned the pile over and " if turned else "") + super().tell(action, before)

    def score_notes(self, result: Any, seat: int) -> tuple[str, ...]:
        if seat == result.went_out:
            return ("rummy",) if result.rummy else ("went out",)
        held = int(melds.card_costs(self.rules.meld_rules())[list(result.hands[seat])].sum())
        laid = result.scores[seat] + held * (2 if result.rummy else 1)
        return (f"laid {laid}, held {held}" + (" x 2" if result.rummy else ""),)
