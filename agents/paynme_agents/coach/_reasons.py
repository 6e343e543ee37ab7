"""What can be said of each move from the position alone, in short sentences.

It works on an imagined game, and reads only those parts of it that the observation fixes.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents.playouts import _legal
from paynme_env import Game, Rules, cards, melds
from paynme_env._kit.engine import DRAW_DISCARD, DRAW_STOCK
from paynme_env._kit.rulebook import counted, words_of
from paynme_env.melds import Meld

_SINGLES = np.eye(cards.NUM_CARDS, dtype=np.int64)
_MOST_NAMED = 10  # live cards in one sentence


def _by_rank(held: Iterable[int]) -> str:
    return cards.text(sorted(held, key=lambda card: (card == cards.JOKER, card % 13, card)))


def _less(hand: Sequence[int], named: Iterable[int]) -> list[int]:
    return list(cards.from_counts(cards.counts(hand) - cards.counts(list(named))))


class Reasons:
    """For the observer, who must be the player to act."""

    def __init__(self, rules: Rules, observation: ArrayLike) -> None:
        self.actions = _legal(rules, observation, None)
        self._game = Game.from_observation(rules, observation, seed=0)
        self._seen = seen = rules.decode(self._game.observe(0))
        self._now = now = self._game.snapshot()
        self._hand, self._words = now.hands[0], words_of(rules)
        self._meld_rules = rules.meld_rules(now.round)
        self._wild = self._meld_rules.wild_cards
        self._last_turn = self._words.is_last_turn(seen)
        self._taken = [c for c in cards.from_counts(seen.known[1]) if c not in self._wild]

        on_table = [card for meld in now.table for card in meld.cards]
        placed = cards.counts([*self._hand, *now.pile, *on_table]) + seen.known[1:].sum(axis=0)
        self._live = cards.counts(rules.deck) - placed  # copies that could be drawn
        if seen.stock.any():  # the stock was made from the pile
            self._live = np.minimum(self._live, seen.stock)
        self._table_takes: dict[tuple[Meld, ...], set[int]] = {}

    def notes(self) -> tuple[str, ...]:
        if self._last_turn:
            return ("This is your last turn of the round. Deadwood is given before any lay-offs.",)
        if held := cards.from_counts(self._seen.known[1]):
            return (f"The next player is seen to hold {_by_rank(held)}.",)
        return ()

    def of(self, action: int) -> tuple[str, ...]:
        named = self._words.actions.cards[action]
        if action == DRAW_STOCK:
            return tuple(self._draw())
        if action == DRAW_DISCARD:
            return tuple(self._take())
        if self._words.goes_out(action, self._now):
            left = self._layout(_less(self._hand, named), self._now.table).cost if named else 0
            return (f"Goes out with deadwood {left}." if left else "Goes out with no deadwood.",)
        if not named:
            return (f"Leaves {self._face_up()}.",)
        after = self._after(action)
        if self._turn_goes_on(after):
            return tuple(self._lay(named, after))
        return tuple(self._discard(named[0], after))

    # Each kind of move:

    def _draw(self) -> Iterator[str]:
        if (coming := self._words.coming_card(self._seen)) is not None:
            yield f"The stock's order is known: it gives {self._worth(coming)}."
        elif self._now.stock:
            yield self._live_cards(self._hand, self._now.table)
            yield from self._outlook(self._hand)
        else:
            yield "The stock is empty, so the pile becomes the new one."
        if DRAW_DISCARD in self.actions:
            yield f"Leaves {self._face_up()}."

    def _take(self) -> Iterator[str]:
        yield f"Takes {self._face_up()}."
        after = self._after(DRAW_DISCARD)
        then, legal = after.snapshot(), after.legal_actions()
        if self._can_go_out(after):
            yield "Lets you go out."
        elif discards := [self._words.actions.cards[a] for a in legal if self._is_discard(a)]:
            least = min(self._layout(_less(then.hands[0], d), then.table).cost for d in discards)
            now = self._layout(self._hand, then.table).cost
            yield f"Your deadwood is {now} now, and can be {least} after the discard."

    def _lay(self, named: Sequence[int], after: Game) -> Iterator[str]:
        worth = melds.card_costs(self._meld_rules)[list(named)].sum()
        yield f"Puts {counted(int(worth), 'point')} on the table, and your turn goes on."
        yield self._deadwood(_less(self._hand, named), after.snapshot().table)

    def _discard(self, card: int, after: Game) -> Iterator[str]:
        kept, table = _less(self._hand, [card]), self._now.table
        if not self._last_turn and self._can_go_out(self._game):
            yield "Plays on, though you could go out now."
        elif any(self._turn_goes_on(self._after(action)) for action in self.actions):
            yield "Ends the turn, though you could still lay cards."
        yield self._deadwood(kept, table)
        if card in self._wild:
            yield "Throws away a wild card."
        elif self._layout(kept, table).cost > self._layout(self._hand, table).cost:
            yield "Breaks up a meld."
        if after.round_done:
            return
        if self._now.stock and not self._last_turn:
            yield self._live_cards(kept, table)
            yield from self._outlook(kept)
        if DRAW_DISCARD in after.legal_actions() and card not in self._wild:
            yield from self._for_the_next_player(card)

    # The sentences that they share:

    def _deadwood(self, hand: Sequence[int], table: tuple[Meld, ...]) -> str:
        layout = self._layout(hand, table)
        if not layout.cost:
            return "Leaves no deadwood."
        return f"Leaves deadwood {layout.cost}: {_by_rank(layout.loose)}."

    def _live_cards(self, hand: Sequence[int], table: tuple[Meld, ...]) -> str:
        fitting = self._fitting(hand, np.flatnonzero(self._live).tolist(), table)
        count, total = int(self._live[fitting].sum()), int(self._live.sum())
        if not count:
            return "No live card would fit a meld."
        plain = [card for card in fitting if card not in self._wild]
        wild = count - int(self._live[plain].sum())
        parts = [_by_rank(plain)] * bool(plain) + [counted(wild, "wild card")] * bool(wild)
        which = f": {' and '.join(parts)}" if len(plain) <= _MOST_NAMED else ""
        return f"{count} of the {counted(total, 'live card')} would fit a meld{which}."

    def _outlook(self, hand: Sequence[int]) -> Iterator[str]:
        """Nothing if there are melds on the table, since the solver's batches know no lay-offs."""
        if hand and not self._now.table:
            live = np.flatnonzero(self._live)
            drawn = cards.counts(hand) + _SINGLES[live]
            after = melds.deadwood_after_discard(drawn, self._meld_rules)
            least = np.ma.masked_less(after, 0).min(axis=1).data
            mean = np.average(least, weights=self._live[live])
            yield f"A draw and a discard would leave deadwood {mean:.1f} on average."

    def _face_up(self) -> str:
        return self._worth(self._now.pile[0])

    def _worth(self, card: int) -> str:
        if card in self._wild:
            return f"{cards.NAMES[card]}, which is wild"
        fits = self._fitting(self._hand, [card], self._now.table)
        return f"{cards.NAMES[card]}, which fits {'a meld' if fits else 'no meld yet'}"

    def _for_the_next_player(self, card: int) -> Iterator[str]:
        name, seen = cards.NAMES[card], self._seen
        partners = [other for other in self._taken if self._are_partners(card, other)]
        refused = np.flatnonzero(seen.discarded[1] | seen.passed[1]).tolist()
        if card in self._laid_off_on(self._now.table):
            yield f"The next player could lay {name} off."
        elif partners and self._fitting(self._taken, [card], ()):
            yield f"The next player holds {_by_rank(partners)}, and could meld {name}."
        elif partners:
            yield f"The next player holds {_by_rank(partners)}, and may be collecting {name}."
        elif alike := [c for c in refused if c % 13 == card % 13 and c not in self._wild]:
            yield f"The next player did not want {_by_rank(alike)}."
        elif self._taken:
            yield f"The next player is not seen to collect {name}."

    # What the solver and the engine say:

    def _layout(self, hand: Sequence[int], table: tuple[Meld, ...]) -> melds.Layout:
        return melds.arrange(hand, self._meld_rules, table)

    def _deadwood_with_each(self, hand: Sequence[int], more: list[int]) -> NDArray[np.int16]:
        return melds.deadwood(cards.counts(hand) + _SINGLES[more], self._meld_rules)

    def _fitting(self, hand: Sequence[int], among: list[int], table: tuple[Meld, ...]) -> list[int]:
        """The cards that the hand could take with no more deadwood, or lay off."""
        now = melds.deadwood(cards.counts(hand), self._meld_rules)
        pairs = zip(among, self._deadwood_with_each(hand, among), strict=True)
        return [card for card, cost in pairs if cost <= now or card in self._laid_off_on(table)]

    def _laid_off_on(self, table: tuple[Meld, ...]) -> set[int]:
        if table not in self._table_takes:
            laid = {card for meld in table for card in meld.cards}
            others = set(self._game.rules.deck) - laid if table else ()
            self._table_takes[table] = {c for c in others if self._layout([c], table).laid_off}
        return self._table_takes[table]

    def _are_partners(self, card: int, other: int) -> bool:
        """Whether some third card, not a wild one, makes a meld of the two."""
        thirds = [third for third in range(cards.JOKER) if third not in self._wild]
        return not self._deadwood_with_each([card, other], thirds).all()

    def _can_go_out(self, game: Game) -> bool:
        now = game.snapshot()
        return any(self._words.goes_out(action, now) for action in game.legal_actions())

    def _is_discard(self, action: int) -> bool:
        return self._words.actions.forms[action].verb == "discard"

    def _after(self, action: int) -> Game:
        after = self._game.copy()
        after.step(action)
        return after

    def _turn_goes_on(self, after: Game) -> bool:
        return after.player == 0 and not after.round_done
