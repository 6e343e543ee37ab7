"""Rummy, and its `greedy`, in plain Python. A meld is a tuple of ascending ids."""

import functools
from functools import partial

from naive.referee import NAMES, Referee, counts, text
from naive.solver import RUMMY, deadwood, melds_in, pips, without


def value(cards):
    return sum(map(RUMMY.cost, cards))


def depths(cards):
    return [cards.index(card) + 1 if card in cards else 0 for card in range(53)]


def kind_of(meld):
    return "set" if pips(meld[0]) == pips(meld[1]) else "run"


def laid_off(table, card, kind):
    """The table with the card added to the lowest meld of that kind that it fits, or None."""
    for meld in sorted(table):
        if kind == "set":
            fits = pips(card) == pips(meld[0])
        else:
            fits = card // 13 == meld[0] // 13 and card in (meld[0] - 1, meld[-1] + 1)
        if fits and kind_of(meld) == kind:
            return table - {meld} | {tuple(sorted((*meld, card)))}
    return None


def can_be_laid_off(table, card):
    return any(laid_off(table, card, kind) for kind in ("run", "set"))


def leftovers(hand, table):
    """Every hand that some sequence of melds and single lay-offs leaves."""
    melds = melds_in(hand, RUMMY)

    @functools.cache
    def search(held, table):
        found = {held}
        for meld in melds:
            if held.issuperset(meld):
                found |= search(held.difference(meld), table | {meld})
        for card in held:
            for kind in ("run", "set"):
                if grown := laid_off(table, card, kind):
                    found |= search(held - {card}, grown)
        return found

    return search(frozenset(hand), table)


class Rummy(Referee):
    best = staticmethod(max)

    def deck(self):
        return range(52)

    def number(self):
        return self.rounds_played + 1

    def hand_size(self):
        return {2: 10, 3: 7, 4: 7, 5: 6, 6: 6}[self.players]

    def match_is_over(self):
        return max(self.scores) >= self.rules.target or self.rounds_played == self.rules.max_rounds

    def start_round(self):
        self.table, self.laid = frozenset(), [[] for _ in self.hands]
        self.taken, self.melded, self.opened, self.turned_over = None, False, set(), False

    def draws(self):
        return {"draw stock": partial(self.begin, False), "draw discard": partial(self.begin, True)}

    def begin(self, from_pile):
        self.passed[self.player] += [] if from_pile else self.pile[:1]
        if not from_pile and not self.stock:
            self.stock, self.pile, self.turned_over = self.pile[::-1], [], True
        self.draw(self.pile if from_pile else self.stock, from_pile or self.turned_over)
        self.taken = self.hand[-1] if from_pile else None

    def plays(self):
        free = [card for card in self.hand if card != self.taken]
        plays = {f"discard {NAMES[card]}": partial(self.end_turn, card) for card in free}
        ways = [
            (f"lay off {NAMES[card]} {kind}", (card,), laid_off(self.table, card, kind))
            for card in self.hand
            for kind in ("run", "set")
        ]
        if self.rules.many_melds or not self.melded:
            ways += [(f"meld {text(m)}", m, self.table | {m}) for m in melds_in(self.hand, RUMMY)]
        for name, cards, table in ways:
            alone = without(self.hand, cards) == (self.taken,)
            if table and (not alone or can_be_laid_off(table, self.taken)):
                plays[name] = partial(self.lay, cards, table)
        if not self.laid[self.player]:
            left = leftovers(self.hand, self.table)
            if exits := [tuple(c) for c in left if len(c) <= 1 and self.taken not in c]:
                plays["rummy"] = partial(self.rummy, min(exits, key=lambda c: (value(c), c)))
        return plays

    def lay(self, cards, table):
        for card in cards:
            self.part_with(card)
        self.laid[self.player] += cards
        self.table, self.melded = table, self.melded or len(cards) > 1
        if not self.hand:
            self.score(self.player)

    def rummy(self, discarded):
        for card in discarded:
            self.discard(card)
        self.lay(list(self.hand), None)  # the rules do not say how the cards then lie

    def end_turn(self, card):
        self.discard(card)
        if not self.hand:
            return self.score(self.player)
        self.opened |= {self.player} if self.laid[self.player] else set()
        self.taken, self.melded, self.turns = None, False, self.turns + 1
        self.pass_turn()
        if self.out_of_turns():
            self.score(None)

    def score(self, went_out):
        rummy = went_out is not None and went_out not in self.opened
        pairs = zip(self.laid, self.hands, strict=True)
        scores = [value(laid) - value(hand) * (2 if rummy else 1) for laid, hand in pairs]
        if self.rules.winner_collects:
            collected = sum(map(value, self.hands)) * (2 if rummy else 1)
            scores = [collected * (seat == went_out) for seat in range(self.players)]
        self.end_round(went_out, scores, rummy=rummy)

    def own_view(self, seats):
        melds = {kind: [m for m in self.table if kind_of(m) == kind] for kind in ("run", "set")}
        return {
            "pile": depths(self.pile),
            "stock": depths(self.stock if self.turned_over else []),
            "runs": counts(card for run in melds["run"] for card in (run[0], *run)),
            "sets": counts(card for meld in melds["set"] for card in meld),
            "taken": -1 if self.taken is None else self.taken,
            "melded": self.melded,
            "stock_is_public": self.turned_over,
            "laid": [counts(self.laid[seat]) for seat in seats],
            "opened": [seat in self.opened for seat in seats],
        }

    def greedy(self):
        hand = self.hand
        if not self.drawn:
            top = self.pile[0]
            helps = deadwood([*hand, top], RUMMY) < deadwood(hand, RUMMY) + value([top])
            return "draw discard" if helps or can_be_laid_off(self.table, top) else "draw stock"
        melds = sorted(melds_in(hand, RUMMY), key=lambda meld: (-value(meld), meld))
        lay_offs = sorted(hand, key=lambda card: (-value([card]), card))
        discards = sorted(hand, key=lambda card: (partners(card, hand), -pips(card), card))
        wishes = [
            "rummy",
            *(f"meld {text(meld)}" for meld in melds),
            *(f"lay off {NAMES[card]} {kind}" for card in lay_offs for kind in ("run", "set")),
            *(f"discard {NAMES[card]}" for card in discards),
        ]
        legal = self.legal()
        return next(wish for wish in wishes if wish in legal)


def partners(card, hand):
    return sum(
        pips(other) == pips(card) or (other // 13 == card // 13 and abs(other - card) <= 2)
        for other in hand
        if other != card
    )
