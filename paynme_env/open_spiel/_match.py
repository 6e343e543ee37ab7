"""A match in which chance is a player, who picks each card at the moment that it is dealt or drawn.

The engine still does all the playing. Its seed is always 0, and a hidden stock is only a bag of
cards: the one that chance picks is put on top just before the engine takes it.
"""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from paynme_env import cards
from paynme_env._core.bits import ids_of, unpack
from paynme_env._core.engine import pay_one, shuffle_one
from paynme_env._core.state import DRAW_STOCK
from paynme_env._history import Event, last_round
from paynme_env._rulebook import RoundResult
from paynme_env.game import Game, IllegalActionError
from paynme_env.rules import Rules

FIRST_DEALER = cards.NUM_CARDS  # chance's outcomes are the cards, and then this plus a seat
# What a match waits for:
DEALER, DEAL, DRAW, MOVE, NOTHING = range(5)


class Seen:
    """One deal or move, as each seat saw it."""

    def __init__(self, events: Sequence[Event]) -> None:
        self.events = events

    @functools.cached_property
    def lines(self) -> list[str]:
        return [str(event) for event in self.events]


class Match(NamedTuple):
    """It never changes, so copies can share it. `after` gives the next one."""

    rules: Rules
    reward: int
    game: Game  # until a deal is complete, its cards mean nothing
    waits_for: int
    dealt: tuple[int, ...]  # so far, of a deal that is not complete
    seen: tuple[Seen, ...]
    paid: tuple[float, ...]  # by the last move of a player
    returns: tuple[float, ...]

    @classmethod
    def start(cls, rules: Rules, reward: int) -> Self:
        game, nothing = copied(Game(rules, seed=0)), (0.0,) * rules.players
        return cls(rules, reward, game, DEALER, (), (), nothing, nothing)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    @property
    def is_dealt(self) -> bool:
        return self.waits_for not in (DEALER, DEAL)

    @property
    def dealer(self) -> int:
        return int(self.game._states["dealer"][0])

    @property
    def hand_size(self) -> int:
        return self.rules.hand_size(int(self.game._states["round"][0]))

    def events(self, seat: int) -> list[Event]:
        return [seen.events[seat] for seen in self.seen]

    def bag(self) -> list[int]:
        """What chance picks from, all equally likely. A card is there once for each copy."""
        if self.waits_for == DEALER:
            return [FIRST_DEALER + seat for seat in range(self.rules.players)]
        if self.waits_for == DEAL:
            return _without(self.rules.deck, self.dealt)
        return stock_of(self.game) if self.waits_for == DRAW else []

    def chances(self) -> list[tuple[int, float]]:
        bag = sorted(self.bag())
        return [(outcome, copies / len(bag)) for outcome, copies in Counter(bag).items()]

    def after(self, action: int) -> Self:
        """A player's action or chance's outcome, whichever is due."""
        if self.waits_for in (MOVE, NOTHING):
            return self._after_move(action)
        bag = self.bag()
        if action not in bag:
            raise IllegalActionError(f"chance cannot give {outcome_name(action)} now")
        if self.waits_for == DEALER:
            game = copied(self.game)
            game._states["dealer"] = action - FIRST_DEALER
            return self._replace(game=game, waits_for=DEAL)
        bag.remove(action)
        if self.waits_for == DRAW:
            game = copied(self.game)
            game._states["stock"][0, : len(bag) + 1] = [*bag, action]
            game.step(DRAW_STOCK)
            return self._arrive(game, DRAW_STOCK)
        dealt = (*self.dealt, action)
        if len(dealt) <= self.rules.players * self.hand_size:  # the face-up card comes last
            return self._replace(dealt=dealt)
        return self._deal([*bag, *reversed(dealt)])

    def _deal(self, stock: list[int]) -> Self:
        engine, options, _ = self.rules._compiled
        states = copied(self.game)._states
        shuffle_one(states, options)  # this gathers the cards
        states["stock"][0, : len(stock)] = stock
        engine.deal_chosen(states, options)
        game = Game._from_states(self.rules, states)
        return self._replace(game=game, waits_for=MOVE, dealt=(), seen=(*self.seen, _deal(game)))

    def _after_move(self, action: int) -> Self:
        game, seat = copied(self.game), self.game.player
        game.step(action)
        if action == DRAW_STOCK and known_of(game, seat) == known_of(self.game, seat):
            # The card was face down, so it is for chance to pick.
            return self._replace(waits_for=DRAW, paid=(0.0,) * self.rules.players)
        return self._arrive(game, action)

    def _arrive(self, game: Game, action: int) -> Self:
        """`game` is this match's, one action later."""
        rules, seat, states = self.rules, self.game.player, game._states
        hands = states["last_hands"] if game.round_done else states["seats"]["hand"]
        before, after = self.game._states["seats"]["hand"][0, seat].item(), hands[0, seat].item()
        moved = _moved(before, after)
        if not game.round_done:
            seen = (*self.seen, _plain_move(rules, seat, action, moved))
            nothing = (0.0,) * rules.players
            return type(self)(rules, self.reward, game, MOVE, (), seen, nothing, self.returns)
        paid = np.empty(rules.players, np.float64)  # float32 is too coarse for OpenSpiel's sums
        pay_one(states, rules._compiled.options, self.reward, paid)
        return self._replace(
            game=game,
            waits_for=NOTHING if game.done else DEAL,
            seen=(*self.seen, _move(rules, seat, action, moved, states)),
            paid=tuple(paid.tolist()),
            returns=tuple((paid + self.returns).tolist()),
        )


def outcome_name(outcome: int) -> str:
    if outcome >= FIRST_DEALER:
        return f"dealer {outcome - FIRST_DEALER}"
    return cards.NAMES[outcome] if outcome >= 0 else str(outcome)


def copied(game: Game) -> Game:
    """NumPy copies a record field by field, which is far slower than copying its bytes."""
    states = np.frombuffer(bytearray(game._states.tobytes()), game.rules._compiled.engine.state)
    return Game._from_states(game.rules, states)


def stock_of(game: Game) -> list[int]:
    return game._states["stock"][0, : game._states["stock_size"][0]].tolist()


def known_of(game: Game, seat: int) -> tuple[int, int]:
    """The part of a hand that everyone has seen, as bits."""
    return game._states["seats"]["known"][0, seat].item()


def _without(whole: Sequence[int], part: Sequence[int]) -> list[int]:
    rest = list(whole)
    for card in part:
        rest.remove(card)
    return rest


def _moved(before: tuple[int, int], after: tuple[int, int]) -> tuple[int, ...]:
    """The cards that came into a hand, or left it."""
    smaller, larger = sorted((ids_of(before), ids_of(after)), key=len)
    return tuple(_without(larger, smaller))


def _deal(game: Game) -> Seen:
    rules, state = game.rules, game._states[0]
    face_up, number, dealer = int(state["pile"][0]), int(state["round"]), int(state["dealer"])
    hands = map(unpack, state["seats"]["hand"][: rules.players])
    return Seen(
        [
            Event(None, None, hand, face_up, number, (dealer - seat) % rules.players, _rules=rules)
            for seat, hand in enumerate(hands)
        ]
    )


def _move(
    rules: Rules, mover: int, action: int, moved: tuple[int, ...], end: NDArray[Any] | None = None
) -> Seen:
    """`end` has the state after a move that ended a round."""
    return Seen(
        [
            Event(
                (mover - seat) % rules.players,
                action,
                () if action == DRAW_STOCK and seat != mover else moved,
                _rules=rules,
                _ending=None if end is None else functools.partial(_result, rules, end, seat),
            )
            for seat in range(rules.players)
        ]
    )


_plain_move = functools.lru_cache(maxsize=8192)(_move)


def _result(rules: Rules, states: NDArray[Any], seat: int) -> RoundResult:
    return last_round(rules, states).seen_from(seat)
