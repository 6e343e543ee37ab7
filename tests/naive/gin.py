"""Gin, and its `greedy`, in plain Python."""

from functools import partial

from naive.referee import NAMES, Referee, counts
from naive.rummy import depths, leftovers, value
from naive.solver import RUMMY, deadwood, pips, without
from paynme_env import melds


class Gin(Referee):
    best = staticmethod(max)

    def deck(self):
        return self.suited_cards()

    def number(self):
        return self.rounds_played + 1

    def hand_size(self):
        return self.rules.cards_dealt

    def match_is_over(self):
        return max(self.scores) >= self.rules.target or self.rounds_played == self.rules.max_rounds

    def start_round(self):
        self.limit = self.rules.knock_limit
        if self.rules.oklahoma:
            self.limit = 0 if pips(self.pile[0]) == pips(0) else value(self.pile)
        self.first_card, self.wall, self.passes = True, False, 0
        self.taken, self.takes, self.returned = None, 0, False

    def discards(self, hand, taken):
        return [card for card in hand if not (self.rules.keep_taken and card == taken)]

    def knocks(self, hand, taken):
        among = self.discards(hand, taken)
        return [card for card in among if deadwood(without(hand, [card]), RUMMY) <= self.limit]

    def draws(self):
        stock, pile = {"draw stock": self.draw_stock}, {"draw discard": self.take}
        if self.wall:
            could_knock = self.knocks(self.hand + self.pile[:1], self.pile[0])
            return {"pass": self.decline} | (pile if could_knock else {})
        if self.first_card:
            return stock if self.passes == 2 else {"pass": self.decline} | pile
        return stock | pile

    def decline(self):
        self.passed[self.player] += self.pile[:1]
        if self.wall:
            return self.end_round(None, [0, 0])
        self.passes += 1
        self.pass_turn()

    def draw_stock(self):
        self.passed[self.player] += self.pile[:1]
        self.draw(self.stock, False)
        self.first_card, self.passes = False, 0

    def take(self):
        self.takes += not (self.first_card or self.wall)
        self.draw(self.pile, True)
        self.taken, self.first_card, self.passes = self.hand[-1], False, 0
        if self.takes == self.rules.max_takes:
            self.end_round(None, [0, 0])

    def plays(self):
        held = self.hand, self.taken
        plays = {f"knock {NAMES[c]}": partial(self.knock, c) for c in self.knocks(*held)}
        discards = {f"discard {NAMES[c]}": partial(self.end_turn, c) for c in self.discards(*held)}
        return plays if self.wall else plays | discards

    def end_turn(self, card):
        self.discard(card)
        twice = self.returned and card == self.taken
        self.returned, self.taken, self.turns = card == self.taken, None, self.turns + 1
        self.wall = len(self.stock) == 2
        self.pass_turn()
        if twice or (self.wall and not self.rules.take_at_wall):
            self.end_round(None, [0, 0])

    def knock(self, card):
        """The rules leave the choice among the knocker's equal layouts to `arrange`."""
        self.discard(card)
        knocker, other, own = self.player, 1 - self.player, deadwood(self.hand, RUMMY)
        laid = melds.arrange(self.hand, self.rules.meld_rules()).melds if own else ()
        table = frozenset(tuple(sorted(meld.cards)) for meld in laid)
        theirs, scores = least_left(self.hands[other], table), [0, 0]
        if own == 0:
            scores[knocker] = theirs + self.rules.gin_bonus
        elif own < theirs or (own == theirs and not self.rules.tie_undercuts):
            scores[knocker] = theirs - own
        else:
            scores[other] = own - theirs + self.rules.undercut_bonus
        self.end_round(knocker, scores)

    def view(self, seat):
        offered = not self.drawn and (self.wall or (self.first_card and self.passes < 2))
        return super().view(seat) | ({"phase": 3} if offered and not self.done else {})

    def own_view(self, seats):
        return {
            "pile": depths(self.pile),
            "stock": counts([]),
            "taken": -1 if self.taken is None else self.taken,
            "knock_limit": self.limit,
            "passes": self.passes,
            "takes": self.takes,
            "returned": self.returned,
        }

    def best_discard(self, hand, taken):
        return min(
            self.discards(hand, taken),
            key=lambda card: (deadwood(without(hand, [card]), RUMMY), -pips(card), card),
        )

    def greedy(self):
        legal = self.legal()
        if self.drawn:
            name = NAMES[self.best_discard(self.hand, self.taken)]
            return f"knock {name}" if f"knock {name}" in legal else f"discard {name}"
        top = self.pile[0]
        hand = [*self.hand, top]
        helps = deadwood(hand, RUMMY) < deadwood(self.hand, RUMMY) + value([top])
        wanted = self.knocks(hand, top) or (helps and self.best_discard(hand, top) != top)
        wishes = ["draw discard"] * bool(wanted) + ["draw stock", "pass"]
        return next(wish for wish in wishes if wish in legal)


def least_left(hand, table):
    return min(map(value, leftovers(hand, table)))
