"""Hints that give their reasons, and sharpen while the player looks. See docs/coach.md."""

import functools
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from paynme_agents import advice
from paynme_agents._going_out import way_out
from paynme_agents.advice import Move, Position, Ranking
from paynme_agents.playouts import Decision
from paynme_env import Game, Rules, cards, melds
from paynme_env._core.solver.types import Meld, MeldRules
from paynme_env._core.state import DRAW_DISCARD, DRAW_STOCK, PLAY
from paynme_env._rulebook import counted
from paynme_env._util.checks import is_number, seed_or_random, shown
from paynme_env.cards import CardsLike
from paynme_env.rules import words_of

_SINGLES = np.eye(cards.NUM_CARDS, dtype=np.int64)
_MOST_NAMED = 10  # live cards in one sentence
_ENOUGH_DEALS, _MOST_DEALS = 512, 1024  # if the best move is clear, and if it is not
_FOR_ALL, _STEP = 256, 128  # the deals of a move out of contention, and those between two hints
_PATIENT = 0.5  # seconds: a first hint that is wanted sooner is a rough one


@dataclass(frozen=True)
class AdvisedMove(Move):
    """A ranked move, with what can be said of it from the position."""

    reasons: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hint:
    """Every legal move, ranked as `advise` ranks them.

    The same seed and number of `deals` give the same hint. It is `done` when there is only one
    move, when the best is clear after 512 deals or more, or at 1,024 deals. A move that is out of
    contention gets 256.

    A hint of 64 deals is a rough one. Its order is the champion's own, and its figures come from a
    fast script. No later hint uses those figures.

    Each of the `moves` has the fields of a `Move`, and its `reasons`. The `notes` are sentences
    about the position: how it was read if it fits several readings, what the next player is seen
    to hold, a last turn, what sets the order, and moves too close to call.
    """

    deals: int
    done: bool
    """Whether there is no point in sharpening it further."""
    moves: tuple[AdvisedMove, ...]
    notes: tuple[str, ...]


class Coach:
    """Advises the observer, who must be the player to act. It sees only what that player sees.

    `pile` is the pile's order, top first, as for `Game.from_observation`. A `Position` has its own.
    """

    def __init__(
        self,
        rules: Rules,
        observation: ArrayLike | Position,
        seed: int | None = 0,
        *,
        pile: CardsLike | None = None,
    ) -> None:
        self._decision = decision = advice.decision_at(rules, observation, pile)
        self._rules, self._seed = rules, seed_or_random(seed)
        reasons = Reasons(decision)
        self._reasons = {action: reasons.of(action) for action in decision.actions}
        self._notes = reasons.notes()
        if isinstance(observation, Position):
            self._notes = (*other_readings(rules, observation, 'moment="{}"'), *self._notes)
        self._ranking: Ranking | None = None
        self._hint: Hint | None = None

    def reasons(self, move: str) -> tuple[str, ...]:
        """What can be said of a legal move, from the position alone.

        It takes no play-outs, so a reason may speak against the best move. Each is about one of
        these:

        - The deadwood that the move leaves, and the loose cards. Lay-offs on Rummy's table count,
          but none on a hand that is still hidden.
        - How many live cards would fit a meld, or could be laid off. Such a meld may use cards that
          another meld needs. A card is live unless it is in your hand, in the pile, on the table,
          or seen in another hand. Once the stock has been made from the pile, only its cards are
          live.
        - The mean deadwood after drawing a live card and making the best discard. This is given
          while no melds are on the table.
        - The next player: whether the discard melds or pairs with cards that it took, could be laid
          off, or has the rank of a card that it discarded or passed over.
        - The move itself: that it goes out or lets you, passes that up, breaks up a meld, or
          throws a wild card.
        """
        action = self._rules.action_id(move)
        if action not in self._reasons:
            raise ValueError(f"`{self._rules.action_name(action)}` is not legal in this position")
        return self._reasons[action]

    def sharpen(self, seconds: float = 0.5) -> Hint:
        """Play more deals for about so long, and rank the moves by all the deals so far.

        A first call for less than half a second gives the rough hint, at once. Any other plays at
        least 128 deals. Once a hint is `done`, it plays none and returns the same hint.

        The first hint under new rules also fits the chance of winning. That takes most of a second
        for eight players with 14 cards.
        """
        if not (is_number(seconds) and seconds >= 0):
            raise ValueError(f"seconds must be a number of 0 or more, not {shown(seconds)}")
        start = time.monotonic()
        if self._hint is None and seconds < _PATIENT and len(self._reasons) > 1:
            rough = Ranking(self._decision, self._seed, rough=True)
            rough.play_to(advice.FEWEST_DEALS)
            self._hint = self._hint_of(rough, False, [_ROUGH])
            return self._hint
        self._ranking = self._ranking or Ranking(self._decision, self._seed, for_all=_FOR_ALL)
        while self._hint is None or not self._hint.done:
            done = sharpen(self._ranking)
            self._hint = self._hint_of(self._ranking, done, _notes_on(self._ranking))
            if time.monotonic() - start >= seconds:
                break
        return self._hint

    def _hint_of(self, ranking: Ranking, done: bool, notes: Iterable[str]) -> Hint:
        moves = (AdvisedMove(**vars(m), reasons=self._reasons[m.action]) for m in ranking.moves())
        return Hint(ranking.deals, done, tuple(moves), (*self._notes, *notes))


_ROUGH = "This is the champion's own order. The figures are a fast script's, until it has played."


def sharpen(ranking: Ranking) -> bool:
    """Play the deals between two hints. Returns whether there is no point in any more."""
    ranking.play_to((ranking.deals // _STEP + 1) * _STEP)
    moves = ranking.moves()
    if len(moves) == 1 or ranking.deals >= _MOST_DEALS:
        return True
    close = _too_close(ranking, moves)
    is_clear = all(advice.trailing(move, ranking.by_chance) == (0, 0) for move in close)
    return is_clear and ranking.deals >= _ENOUGH_DEALS


def _too_close(ranking: Ranking, moves: Sequence[Move]) -> list[Move]:
    rivals = (move for move in moves[1:] if move.action in ranking.contenders)
    return [move for move in rivals if advice.trailing(move, ranking.by_chance)[0] <= 0]


def _notes_on(ranking: Ranking) -> Iterator[str]:
    moves = ranking.moves()
    if ranking.by_chance and len(moves) > 1:
        yield "The moves are ranked by your chance of winning the match."
    if ranking.favourite != moves[0].action:
        own = next(move.name for move in moves if move.action == ranking.favourite)
        yield f"The play-outs overrule the champion, whose choice is {own}."
    yield from why_first(moves, ranking.by_chance)
    if close := _too_close(ranking, moves):
        yield f"Too close to call: {', '.join(move.name for move in (moves[0], *close))}."


def why_first(moves: Sequence[Move], by_chance: bool, judge: str | None = None) -> Iterator[str]:
    """A sentence, if the second move has better figures than the first."""
    if len(moves) > 1 and sum(advice.trailing(moves[1], by_chance)) < 0:
        judge = judge or "the champion"
        yield f"The figures favour {moves[1].name}, but not clearly enough to overrule {judge}."


# How a position from a real table was read.


def reading(rules: Rules, position: Position) -> str:
    """Such as "round 2, after the draw"."""
    read = position.readings(rules)[0]
    return f"round {read.round}, {Position.moments_in(rules)[str(read.moment)]}"


def other_readings(rules: Rules, position: Position, asked_as: str) -> Iterator[str]:
    """A note, if there are any. `asked_as` is how a moment is given, with `{}` for its name."""
    first, *others = position.readings(rules)
    ways = [f"For {reading(rules, p)}, give {asked_as.format(p.moment)}." for p in others]
    if ways:
        yield " ".join([f"This is read as {reading(rules, first)}.", *ways])


def taken_as_given(rules: Rules, position: Position) -> Iterator[str]:
    """What the advice rests on, beside the round and the moment, that nobody typed."""
    seen, words = rules.decode(position.observation(rules)), words_of(rules)
    fields = Position.fields_in(rules)
    if wild := words.wild_cards(int(seen.round)):
        yield f"Wild: {wild}."
    if note := words.turn_note(seen):
        yield f"{note.capitalize()}."
    stock, others = counted(int(seen.stock_size), "card"), len(advice.stand_ins(position, rules))
    unnamed = f", and {others} not named" if others else ""
    yield f"The stock has {stock}, with {seen.pile_size - others} named in the pile{unnamed}."
    if "took" in fields and seen.phase == PLAY and not seen.known[0].any():
        yield "No card in your hand was just taken from the pile."
    if "sizes" in fields and rules.players > 2:
        *sizes, last = map(str, seen.hand_size[1:])
        yield f"The opponents hold {', '.join(sizes)} and {last} cards."


class Reasons:
    """What can be said of each move from the position alone, in short sentences.

    It works on an imagined game, and reads only those parts of it that the observation fixes.
    """

    def __init__(self, decision: Decision) -> None:
        rules, self._game = decision.rules, decision.imagined
        self.actions = self._game.legal_actions()
        self._seen = seen = rules.decode(self._game.observe(0))
        self._now = now = self._game.snapshot()
        self._hand, self._words = now.hands[0], words_of(rules)
        self._meld_rules = rules.meld_rules(now.round)
        self._wild = self._meld_rules.wild_cards
        self._last_turn = self._words.is_last_turn(seen)
        self._next_holds = cards.from_counts(seen.known[1])

        self._on_table = on_table = [card for meld in now.table for card in meld.cards]
        placed = cards.counts([*self._hand, *now.pile, *on_table]) + seen.known[1:].sum(axis=0)
        self._live = cards.counts(rules.deck) - placed  # copies that could be drawn
        if decision.forgotten:
            self._live += cards.counts(decision.forgotten.stand_ins)
        if seen.stock.any():  # the stock was made from the pile
            self._live = np.minimum(self._live, seen.stock)
        self._table_takes: dict[tuple[Meld, ...], set[int]] = {}

    def notes(self) -> tuple[str, ...]:
        if self._last_turn:
            later = " Deadwood is given before any lay-offs." * self._words.lays_off_last_turns()
            return (f"This is your last turn of the round.{later}",)
        if self._next_holds:
            return (f"The next player is seen to hold {_by_rank(self._next_holds)}.",)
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
        if after.round_done:
            yield "Ends the round at once, and nobody scores."
        elif way_out(after):
            yield "Lets you go out."
        elif discards := [self._words.actions.cards[a] for a in legal if self._is_discard(a)]:
            least = min(self._layout(_less(then.hands[0], d), then.table).cost for d in discards)
            now = self._layout(self._hand, then.table).cost
            yield f"Your deadwood is {now} now, and can be {least} after the discard."

    def _lay(self, named: Sequence[int], after: Game) -> Iterator[str]:
        worth = melds.card_costs(self._meld_rules)[list(named)].sum()
        yield f"Puts {counted(int(worth), 'point')} on the table, and your turn goes on."
        if way_out(after):
            yield "You can then go out."
        yield self._deadwood(_less(self._hand, named), after.snapshot().table)

    def _discard(self, card: int, after: Game) -> Iterator[str]:
        kept, table = _less(self._hand, [card]), self._now.table
        if not self._last_turn and self._can_go_out:
            if after.round_done:
                yield "Ends the round without going out, though you could."
            else:
                yield "Plays on, though you could go out now."
        elif any(self._turn_goes_on(self._after(action)) for action in self.actions):
            yield "Ends the turn, though you could still lay cards."
        yield self._deadwood(kept, table)
        if card in self._wild:
            yield "Throws away a wild card."
        elif self._layout(kept, table).cost > self._layout(self._hand, table).cost:
            yield "Breaks up a meld."
        if after.round_done:
            if not self._last_turn:
                yield "Nobody has another turn in this round."
            return
        at_the_wall = DRAW_STOCK not in after.legal_actions()  # then a hidden hand sets the rest
        if self._now.stock and not (self._last_turn or at_the_wall):
            yield self._live_cards(kept, table)
            yield from self._outlook(kept)
        if (at_the_wall or DRAW_DISCARD in after.legal_actions()) and card not in self._wild:
            yield from self._for_the_next_player(card)

    # The sentences that they share:

    def _deadwood(self, hand: Sequence[int], table: tuple[Meld, ...]) -> str:
        layout = self._layout(hand, table)
        if not layout.cost:
            return "Leaves no deadwood."
        return f"Leaves deadwood {layout.cost}: {_by_rank(layout.loose)}."

    def _live_cards(self, hand: Sequence[int], table: tuple[Meld, ...]) -> str:
        fitting = [card for card in self._fitting(hand, table) if self._live[card]]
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
        fits = card in self._fitting(self._hand, self._now.table)
        return f"{cards.NAMES[card]}, which fits {'a meld' if fits else 'no meld yet'}"

    def _for_the_next_player(self, card: int) -> Iterator[str]:
        name, seen = cards.NAMES[card], self._seen
        taken = [other for other in self._next_holds if other not in self._wild]
        pack = set(self._game.rules.deck)
        partners = [other for other in taken if pack & _melding([card, other], self._meld_rules)]
        refused = np.flatnonzero(seen.discarded[1] | seen.passed[1]).tolist()
        if card in self._laid_off_on(self._now.table):
            yield f"The next player could lay {name} off."
        elif card in _melding(partners, self._meld_rules):
            yield f"The next player holds {_by_rank(partners)}, and could meld {name}."
        elif card in self._fitting(self._next_holds, self._now.table):
            yield f"The next player holds {_by_rank(self._next_holds)}, and could meld {name}."
        elif partners:
            yield f"The next player holds {_by_rank(partners)}, and may be collecting {name}."
        elif alike := [c for c in refused if c % 13 == card % 13 and c not in self._wild]:
            yield f"The next player did not want {_by_rank(alike)}."
        elif taken:
            yield f"The next player is not seen to collect {name}."

    # What the solver and the engine say:

    def _layout(self, hand: Sequence[int], table: tuple[Meld, ...]) -> melds.Layout:
        return melds.arrange(hand, self._meld_rules, table)

    def _fitting(self, hand: Sequence[int], table: tuple[Meld, ...]) -> set[int]:
        """The cards that the hand could meld, or lay off: at once, or after one of its own."""
        at_once = self._laid_off_on(table)
        later = {
            card
            for own in at_once.intersection(hand)
            for card in (own - 1, own + 1)
            if card // 13 == own // 13
            and card not in self._on_table
            and not self._layout([own, card], table).cost
        }
        return _melding(hand, self._meld_rules) | at_once | later

    def _laid_off_on(self, table: tuple[Meld, ...]) -> set[int]:
        if table not in self._table_takes:
            laid = {card for meld in table for card in meld.cards}
            others = set(self._game.rules.deck) - laid if table else ()
            self._table_takes[table] = {c for c in others if self._layout([c], table).laid_off}
        return self._table_takes[table]

    @functools.cached_property
    def _can_go_out(self) -> bool:
        return bool(way_out(self._game))

    def _is_discard(self, action: int) -> bool:
        return self._words.actions.forms[action].verb == "discard"

    def _after(self, action: int) -> Game:
        after = self._game.copy()
        after.step(action)
        return after

    def _turn_goes_on(self, after: Game) -> bool:
        return after.player == 0 and not after.round_done


def _by_rank(held: Iterable[int]) -> str:
    return cards.text(sorted(held, key=lambda card: (card == cards.JOKER, card % 13, card)))


def _less(hand: Sequence[int], named: Iterable[int]) -> list[int]:
    return list(cards.from_counts(cards.counts(hand) - cards.counts(list(named))))


@functools.lru_cache(maxsize=16)
def _shapes(rules: MeldRules) -> list[tuple[frozenset[int], int, bool]]:
    """Each kind of meld: the cards that are natural in it, its size, and whether they may repeat.

    A card of a larger set is in a set of three too. That is not so of a run with wild cards.
    """
    ranks = [*range(13), 0] if rules.ace_high else [*range(13)]
    shapes = [([*range(rank, cards.JOKER, 13)], 3, rules.free_sets) for rank in range(13)]
    shapes += [
        ([ace + rank for rank in ranks[low : low + size]], size, False)
        for ace in range(0, cards.JOKER, 13)
        for size in range(3, 14 if rules.wild_cards else 4)
        for low in range(len(ranks) - size + 1)
    ]
    never_natural = () if rules.wild_as_natural else rules.wild_cards
    return [(frozenset(own).difference(never_natural), size, again) for own, size, again in shapes]


def _melding(hand: Sequence[int], rules: MeldRules) -> set[int]:
    """The cards that would make a meld with some of the hand, whatever that did to the rest."""
    wild, found = set(rules.wild_cards), set[int]()
    held_wild = sum(card in wild for card in hand)
    for places, size, repeats in _shapes(rules):
        own = [card for card in hand if card in places] if repeats else places.intersection(hand)
        gaps, most_wild = size - len(own), size // 2 if rules.wild_limit else size
        if gaps - 1 > min(held_wild, most_wild):
            continue
        spare = held_wild - sum(card in wild for card in own)
        if gaps - 1 <= min(spare, most_wild):
            is_whole = gaps <= min(spare, most_wild)
            found |= places if repeats or is_whole else places.difference(own)
        if gaps <= min(spare + 1, most_wild):
            found |= wild
    return found
