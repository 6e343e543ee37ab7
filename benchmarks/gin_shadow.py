"""One round of our Gin, mirrored in OpenSpiel's `gin_rummy`. The tests use it too."""

import pyspiel

from paynme_env import cards

TAKE, DRAW, PASS, KNOCK, FIRST_MELD = 52, 53, 54, 55, 56
_OUR_NAMES = {TAKE: "draw discard", DRAW: "draw stock", PASS: "pass"}
_THEIR_IDS = {name: action for action, name in _OUR_NAMES.items()}
_THEIR_SUITS = (0, 3, 2, 1)  # ours are S H D C, and theirs s c d h


def their_ids(rules):
    """By our id. A short deck has no gaps in their numbering, and its suits are taken in order."""
    suits = _THEIR_SUITS if rules.suits == len(_THEIR_SUITS) else range(rules.suits)
    return {card: rules.ranks * suits[card // 13] + card % 13 for card in rules.deck}


def their_game(rules):
    options = {name: getattr(rules, name) for name in ("oklahoma", "gin_bonus", "undercut_bonus")}
    options |= {"num_ranks": rules.ranks, "num_suits": rules.suits, "hand_size": rules.cards_dealt}
    return pyspiel.load_game("gin_rummy", options | {"knock_card": rules.knock_limit})


class Shadow:
    """Made when a round has just been dealt. Their player 0 is the seat that starts it."""

    def __init__(self, game, spiel_game):
        dealt = game.snapshot()
        self.state, self._stock = spiel_game.new_initial_state(), list(dealt.stock)
        self.ids = their_ids(game.rules)
        self._card_names = {theirs: cards.NAMES[ours] for ours, theirs in self.ids.items()}
        self.seats = dealt.player, 1 - dealt.player
        self.at_the_wall = False  # there their `knock` takes the card too
        self._knocked = False
        for card in (*dealt.hands[self.seats[0]], *dealt.hands[self.seats[1]], *dealt.pile):
            self.state.apply_action(self.ids[card])

    def _name(self, action, verb="discard"):
        if action < TAKE:
            return f"{'knock' if self._knocked else verb} {self._card_names[action]}"
        return "draw discard" if action == KNOCK else _OUR_NAMES[action]

    def _needs_a_card(self, action):
        """Their `knock`, and the discard that follows it, are our `knock X`."""
        return action == KNOCK and not self.at_the_wall

    def moves(self):
        """Their legal actions, in our words."""
        names = set()
        for action in self.state.legal_actions():
            if self._needs_a_card(action):
                names |= {
                    self._name(card, "knock") for card in self.state.child(KNOCK).legal_actions()
                }
            else:
                names.add(self._name(action))
        return names

    def choice_of(self, bot):
        action = bot.step(self.state)
        if self._needs_a_card(action):
            return self._name(bot.step(self.state.child(KNOCK)), "knock")
        return self._name(action)

    def follow(self, name):
        """Play our move."""
        if self.at_the_wall and name == "draw discard":
            self.state.apply_action(KNOCK)
            self._knocked = True
        elif name in _THEIR_IDS:
            self.state.apply_action(_THEIR_IDS[name])
            if name == "draw stock":
                self.state.apply_action(self.ids[self._stock.pop(0)])
        else:
            verb, card = name.split()
            if verb == "knock" and not self._knocked:
                self.state.apply_action(KNOCK)
            self.state.apply_action(self.ids[cards.parse(card)[0]])
            self.at_the_wall |= verb == "discard" and len(self._stock) == 2
