"""Pay Me's own words."""

import itertools
from collections.abc import Sequence
from typing import Any

from paynme_env import cards, melds
from paynme_env._core.bits import unpack
from paynme_env._core.solver.meld_rules import PIPS
from paynme_env._core.solver.types import Layout, Meld
from paynme_env._core.state import DRAW_DISCARD, NO_CARD, NOBODY
from paynme_env._core.view import Decoded
from paynme_env._rulebook import Part, Snapshot, Words, card_list, counted, seat_name
from paynme_env.games.pay_me.engine import PAY_ME, PAY_ME_DISCARDING

_RANK_WORDS = (*cards.RANKS[:10], "jack", "queen", "king")


def _listed(things: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(things[:-1]), *things[-1:]]))


class PayMeWords(Words):
    def explain_sets(self) -> str:
        if self.rules.free_sets:
            return "a set is 3 or more cards of one rank, whatever their suits."
        return super().explain_sets()

    def explain_melds(self) -> str:
        ace = (
            "An ace comes before the 2 or after the king, but a run does not wrap round."
            if self.rules.ace_high
            else super().explain_melds()
        )
        lacking = ", even one that the pack lacks" if self.rules._short_pack() else ""
        wild = f"{ace} A wild card stands for any card{lacking}"
        if not self.rules.wild_limit:
            return f"{wild}, and a meld may have any number of them."
        own_place = (
            "A wild card in its own place does not count as one."
            if self.rules.wild_as_natural
            else "A wild card counts as one even in its own place."
        )
        return f"{wild}, but at most half of a meld may be wild cards. {own_place}"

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
        bare = (
            ". Every turn ends with a discard"
            if rules.must_discard
            else ", and `pay me` discards nothing if every card is"
        )
        draw = "a draw from the stock or the pile" if rules.open_last_turn else "`draw stock`"
        keep = "" if rules.must_discard else ", or `pay me` to keep a hand that is all melds"
        return [
            self._explain_rounds(),
            "A turn: take the top card of the stock (`draw stock`) or of the pile "
            f"(`draw discard`). Then discard any card (`discard {self.example_card}`), "
            f"or declare: `pay me {self.example_card}` "
            f"discards that card if all the others are in melds{bare}. "
            "Melds stay in the hand until the round ends.",
            f"After a declaration each other player has one last turn: {draw}, and then "
            f"a discard{keep}.",
            f"Scoring: points are penalties. The declarer gets 0. {lay_offs}, which is done for "
            f"them in the cheapest way. {self._explain_costs()} "
            f"Deadwood is that cost{' without lay-offs' if rules.lay_offs else ''}.",
            f"Limits: {refill if rules.reshuffles else ''}If nobody has declared, the round ends "
            "when a turn would begin with no stock, or when each player has had "
            f"{counted(rules.max_turns, 'turn')}. Everyone then scores their deadwood.",
        ]

    def _explain_costs(self) -> str:
        rules, spans = self.rules, []
        for cost, same in itertools.groupby(range(rules.ranks), rules.costs.__getitem__):
            first, *others = (cards.RANKS[rank] for rank in same)
            spans.append(f"{cost} ({first} to {others[-1]})" if others else f"{cost} ({first})")
        by_rank = _listed(spans, "or")
        if rules.costs == PIPS:
            by_rank = "its number (1 for an ace, 10 for J, Q and K)"
        has_own_cost = cards.JOKER in rules.deck and rules.joker_cost != rules.wild_cost
        cases = [f"{rules.joker_cost} if it is a joker, "] * has_own_cost
        cases += [f"{rules.wild_cost} if it is wild, "] * (rules.wild_cost is not None)
        wild_too = ", even if it is wild" if rules.wild_cost is None else ""
        otherwise = "and otherwise " if cases else ""
        return f"Each card left loose costs {''.join(cases)}{otherwise}{by_rank}{wild_too}."

    def _explain_rounds(self) -> str:
        first, *later = rounds = self.rules.rounds
        if not later:
            return (
                f"The match is round {first} alone, which deals {self.rules.hand_size(first)} "
                f"cards each. Wild: {self.wild_cards(first) or 'none'}."
            )
        in_sequence = rounds == tuple(range(first, first + len(rounds)))
        listed = f"{first} to {rounds[-1]}" if in_sequence else ", ".join(map(str, rounds))
        wild = _listed([*self._always_wild(), "the rank that matches the cards dealt"])
        which = "(jacks for 11 cards, queens for 12, kings for 13)"
        if self.rules.ranks < len(cards.RANKS):
            which = f"{which}, if the pack has it"
        return (
            f"The match is rounds {listed}. A round deals each player two cards more than its "
            f"number. Wild: {wild} {which}."
        )

    def goes_out(self, action: int, before: Snapshot) -> bool:
        return action >= PAY_ME_DISCARDING

    def is_last_turn(self, seen: Decoded) -> bool:
        return bool(seen.declarer != NOBODY)

    def lays_off_last_turns(self) -> bool:
        return bool(self.rules.lay_offs)

    def describe_table(self, seen: Decoded) -> list[str]:
        wild = self.wild_cards(int(seen.round)) or "none"
        lines = [f"Wild: {wild}.", f"Pile: {card_list(seen.pile)}"]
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
        rank = self.rules.meld_rules(round).wild_rank
        return _listed(self._always_wild() + [f"{_RANK_WORDS[rank]}s"] * (rank < self.rules.ranks))

    def _always_wild(self) -> list[str]:
        return ["jokers"] * (cards.JOKER in self.rules.deck) + ["2s"] * self.rules.wild_twos

    def why_not_before_draw(self, state: Any, action: int) -> str:
        if action == DRAW_DISCARD and self.rules.open_last_turn:
            return "the pile is empty"
        if action == DRAW_DISCARD:
            return "a last turn draws from the stock only"
        return super().why_not_before_draw(state, action)

    def why_not_after_draw(self, state: Any, action: int) -> str:
        hand = list(unpack(state["seats"][state["player"]]["hand"]))
        if self.rules.must_discard and state["declarer"] != NOBODY:
            return "a last turn ends with a discard"
        if self.rules.must_discard and action == PAY_ME:
            return (
                f"under these rules you declare with a discard, as in `pay me {self.example_card}`"
            )
        if action != PAY_ME:
            if state["declarer"] != NOBODY:
                return "in a last turn you discard, or say `pay me` and keep all your cards"
            hand.remove(action - PAY_ME_DISCARDING)
        layout = melds.arrange(hand, self.rules.meld_rules(state["round"]))
        return f"that leaves {layout.cost} points of deadwood ({cards.text(layout.loose)})"

    def progress(self, round: int, place: int) -> str:
        rounds = self.rules.rounds
        if rounds == tuple(range(1, len(rounds) + 1)):
            return f"Round {round} of {len(rounds)}"
        return f"Round {round} (deal {place + 1} of {len(rounds)})"

    def seat_notes(self, seen: Decoded, seat: int) -> tuple[str, ...]:
        return ("said pay me",) if seat == seen.declarer else ()

    def turn_note(self, seen: Decoded) -> str:
        return "last turn" if self.is_last_turn(seen) else ""

    def layouts(self, result: Any) -> Sequence[Layout]:
        return result.layouts

    def table_at_the_end(self, result: Any) -> tuple[Meld, ...] | None:
        """The seat before the declarer laid off last."""
        return None if result.went_out is None else result.layouts[result.went_out - 1].table

    def score_parts(self, result: Any, seat: int) -> list[Part]:
        """The loose cards, with those of one cost together."""
        costs = melds.card_costs(self.rules.meld_rules(result.number)).tolist()
        loose = sorted(result.layouts[seat].loose, key=costs.__getitem__, reverse=True)
        alike = (list(same) for _, same in itertools.groupby(loose, costs.__getitem__))
        return [Part(f"for {cards.text(same)}", len(same) * costs[same[0]]) for same in alike]
