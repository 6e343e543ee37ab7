"""Pay Me, and its `greedy`, in plain Python."""

from functools import partial

from naive.referee import NAMES, Referee, counts
from naive.solver import JOKER, Round, deadwood, deadwood_after_discard, pips
from paynme_env import melds


class PayMe(Referee):
    best = staticmethod(min)

    def deck(self):
        decks = self.rules.decks or {2: 1, 3: 2, 4: 2}.get(self.players, 3)
        return (self.suited_cards() + [JOKER] * self.rules.jokers_per_deck) * decks

    def number(self):
        return self.rules.rounds[self.rounds_played]

    def hand_size(self):
        return self.number() + 2

    def match_is_over(self):
        return self.rounds_played == len(self.rules.rounds)

    def start_round(self):
        self.round = Round(
            self.number(), *(getattr(self.rules, name) for name in Round._fields[1:])
        )
        self.declarer, self.reshuffles = None, 0
        self.said_pay_me, self.may_be_in_stock = set(), [[] for _ in self.hands]

    def draws(self):
        draws = {"draw stock": self.draw_stock}
        if self.declarer is None or (self.rules.open_last_turn and self.pile):
            draws["draw discard"] = partial(self.draw, self.pile, True)
        return draws

    def draw_stock(self):
        self.passed[self.player] += self.pile[:1] if "draw discard" in self.draws() else []
        self.draw(self.stock, False)
        if self.may_be_in_stock[self.player]:
            self.may_be_in_stock[self.player].remove(self.hand[-1])

    def plays(self):
        plays = {f"discard {NAMES[c]}": partial(self.end_turn, c, False) for c in self.hand}
        if self.declarer is None:
            for card, left in deadwood_after_discard(self.hand, self.round).items():
                if left == 0:
                    plays[f"pay me {NAMES[card]}"] = partial(self.end_turn, card, True)
        if deadwood(self.hand, self.round) == 0 and not self.rules.must_discard:
            plays["pay me"] = partial(self.end_turn, None, True)
        return plays

    def end_turn(self, card, says_pay_me):
        if card is not None:
            self.discard(card)
        if says_pay_me:
            self.declarer = self.declarer if self.said_pay_me else self.player
            self.said_pay_me.add(self.player)
        self.turns += self.declarer is None
        self.pass_turn()
        if self.declarer is not None:
            if self.player == self.declarer:
                self.show()
            elif not self.stock:
                self.reshuffle()
        elif self.out_of_turns() or (not self.stock and self.reshuffles == self.rules.reshuffles):
            self.show()
        elif not self.stock:
            self.reshuffles += 1
            self.reshuffle()

    def reshuffle(self):
        self.stock = list(self.game.snapshot().stock)
        assert sorted(self.stock) == sorted(self.pile[1:])
        self.may_be_in_stock = [self.pile[1:] for _ in self.hands]
        del self.pile[1:]

    def own_view(self, seats):
        return {
            "pile": counts(self.pile),
            "stock": counts(self.may_be_in_stock[seats[0]]),
            "under_top": self.pile[1] if len(self.pile) > 1 else -1,
            "declarer": -1 if self.declarer is None else seats.index(self.declarer),
            "reshuffles": self.reshuffles,
            "said_pay_me": [seat in self.said_pay_me for seat in seats],
        }

    def show(self):
        """The rules leave the choice among equal layouts to `melds.arrange`; the cost is ours."""
        layouts, table = [None] * self.players, ()
        for step in range(self.players):
            seat = ((self.declarer or 0) + step) % self.players
            hand = self.hands[seat]
            layouts[seat] = melds.arrange(hand, self.rules.meld_rules(self.number()), table)
            assert layouts[seat].cost == deadwood(hand, self.round, table)
            if self.declarer is not None and self.rules.lay_offs:
                table = layouts[seat].melds if seat == self.declarer else layouts[seat].table
        self.end_round(self.declarer, [layout.cost for layout in layouts], layouts=tuple(layouts))

    def greedy(self):
        if self.drawn:
            return self.greedy_play(self.hand)
        if "draw discard" not in self.draws():
            return "draw stock"
        top, rules = self.pile[0], self.round
        if self.declarer is not None:
            left = min(deadwood_after_discard([*self.hand, top], rules).values())
            left *= self.greedy_play([*self.hand, top]) != "pay me"
            return "draw discard" if left < deadwood(self.hand, rules) else "draw stock"
        then = self.greedy_play([*self.hand, top])
        helps = deadwood([*self.hand, top], rules) < deadwood(self.hand, rules) + rules.cost(top)
        keeps = (rules.is_wild(top) or helps) and then != f"discard {NAMES[top]}"
        return "draw discard" if then.startswith("pay me") or keeps else "draw stock"

    def greedy_play(self, hand):
        if deadwood(hand, self.round) == 0 and not self.rules.must_discard:
            return "pay me"
        left, among = deadwood_after_discard(hand, self.round), hand
        if self.declarer is None:
            if declarations := [card for card in hand if left[card] == 0]:
                return f"pay me {NAMES[min(declarations)]}"
            among = [card for card in hand if not self.round.is_wild(card)] or hand
        return f"discard {NAMES[min(among, key=lambda card: (left[card], -pips(card), card))]}"
