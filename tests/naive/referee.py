"""What the naive referees share. They take each shuffle from the real game, and nothing else."""

from collections import Counter

NAMES = [rank + suit for suit in "SHDC" for rank in ["A", *"23456789", "10", *"JQK"]] + ["JK"]


def text(cards):
    return " ".join(NAMES[card] for card in cards)


def counts(cards):
    found = [0] * 53
    for card in cards:
        found[card] += 1
    return found


class Referee:
    """Follows a `Game`: call `play` with each action's text once the game has played it.

    `stock` and `pile` are top first.
    """

    def __init__(self, game):
        self.game, self.rules, self.players = game, game.rules, game.rules.players
        self.scores = [0] * self.players
        self.rounds_played, self.done, self.last_round = 0, False, None
        self.dealer = game.snapshot().dealer
        self.deal()

    def deal(self):
        dealt = self.game.snapshot()
        self.hands = [list(hand) for hand in dealt.hands]
        self.stock, self.pile = list(dealt.stock), list(dealt.pile)
        assert [len(hand) for hand in self.hands] == [self.hand_size()] * self.players
        assert len(self.pile) == 1
        assert Counter(sum(self.hands, self.stock + self.pile)) == Counter(self.deck())
        self.player, self.turns, self.drawn = self.after(self.dealer), 0, False
        self.known, self.discarded, self.passed = ([[] for _ in self.hands] for _ in range(3))
        self.start_round()

    @property
    def hand(self):
        return self.hands[self.player]

    def suited_cards(self):
        return [c for c in range(52) if c % 13 < self.rules.ranks and c // 13 < self.rules.suits]

    def after(self, seat):
        return (seat + 1) % self.players

    def legal(self):
        """The text of each legal action, and the function that plays it."""
        return {} if self.done else self.plays() if self.drawn else self.draws()

    def play(self, action):
        self.legal()[action]()

    def draw(self, source, seen):
        self.hand.append(source.pop(0))
        self.known[self.player] += self.hand[-1:] if seen else []
        self.drawn = True

    def discard(self, card):
        self.part_with(card)
        self.pile.insert(0, card)
        self.discarded[self.player].append(card)

    def part_with(self, card):
        self.hand.remove(card)
        if card in self.known[self.player]:
            self.known[self.player].remove(card)

    def pass_turn(self):
        self.player, self.drawn = self.after(self.player), False

    def out_of_turns(self):
        return self.turns >= self.players * self.rules.max_turns

    def end_round(self, went_out, scores, **more):
        self.last_round = {"number": self.number(), "went_out": went_out, "scores": tuple(scores)}
        self.last_round |= more
        self.scores = [total + score for total, score in zip(self.scores, scores, strict=True)]
        self.rounds_played += 1
        self.done = self.match_is_over()
        if not self.done:
            self.dealer = self.after(self.dealer)
            self.deal()

    def view(self, seat):
        """The observation as docs/observations.md describes it: no hidden card is read."""
        seats = [(seat + step) % self.players for step in range(self.players)]
        return self.own_view(seats) | {
            "hand": counts(self.hands[seat]),
            "top": counts(self.pile[:1]),
            "round": self.last_round["number"] if self.done else self.number(),
            "rounds_played": self.rounds_played,
            "phase": 2 if self.done else int(self.drawn),
            "player": seats.index(self.player),
            "dealer": seats.index(self.dealer),
            "turns": self.turns,
            "stock_size": len(self.stock),
            "pile_size": len(self.pile),
            "known": [counts(self.known[s]) for s in seats],
            "discarded": [counts(set(self.discarded[s])) for s in seats],
            "passed": [counts(set(self.passed[s])) for s in seats],
            "hand_size": [len(self.hands[s]) for s in seats],
            "total": [self.scores[s] for s in seats],
        }

    def winners(self):
        best = self.best(self.scores)
        return tuple(seat for seat, total in enumerate(self.scores) if self.done and total == best)
