"""From what a player sees at a real table to an observation."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_env import Game, PayMeRules, Rules, cards
from paynme_env._engine.observation import Decoded
from paynme_env._engine.state import DRAW, NO_CARD, NOBODY, PLAY
from paynme_env._support.checks import flag, shown, whole_number
from paynme_env.cards import CardsLike
from paynme_env.games.rummy._table import MELD_CARDS
from paynme_env.rules import checked_rules

_ONLY_IN = {"pay-me": ("declarer",), "rummy": ("table", "mine", "sizes", "took", "melded")}


@dataclass(frozen=True, kw_only=True)
class Position:
    """Your turn at a real table, before the draw or after it: the size of the hand tells which.

    Cards are text or ids. Lists by opponent begin with the player after you. Any card that is not
    named may be in the stock or in another hand.
    """

    hand: CardsLike
    face_up: CardsLike | int = ()
    round: int | None = None
    """In Pay Me it sets the wild cards; by default it is the round that deals this hand."""
    gone: CardsLike = ()
    """Cards under the face-up card, the oldest first."""
    taken: Sequence[CardsLike] = ()
    """By opponent: the cards that it took from the pile and still holds."""
    thrown: Sequence[CardsLike] = ()
    """By opponent: its discards that are still in the pile. `gone` need not repeat them."""
    turns: int = 0
    """The turns that you have finished this round, if more than the cards above show."""
    declarer: int | None = None
    """Pay Me: how many seats after you sits the player who said `pay me`."""
    table: Sequence[CardsLike] = ()
    """Rummy: every meld on the table."""
    mine: CardsLike = ()
    """Rummy: the cards on the table that you laid."""
    sizes: Sequence[int] = ()
    """Rummy, by opponent: how many cards it holds. By default they have laid equally many."""
    took: CardsLike | int = ()
    """Rummy: the card in your hand that you have just taken from the pile."""
    melded: bool = False
    """Rummy: you have made this turn's meld."""

    def observation(self, rules: Rules) -> NDArray[np.int16]:
        """The observation, with all totals 0. An impossible position raises, and says why."""
        observation = np.zeros(checked_rules(rules).observation_size, np.int16)
        for game, names in _ONLY_IN.items():
            for name in names if game != rules.game else ():
                if _is_given(getattr(self, name)):
                    raise ValueError(f"{name} has no meaning in {rules.title}")
        places = _Places(self, rules)
        (_pay_me if isinstance(rules, PayMeRules) else _rummy)(self, places, rules, observation)
        _shared(self, places, rules, rules.decode(observation))
        Game.from_observation(rules, observation, seed=0)
        return observation


def _is_given(value: Any) -> bool:
    return len(value) > 0 if hasattr(value, "__len__") else value is not None and value is not False


def _listed(name: str, values: Any, most: int) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a list, not {shown(values)}")
    listed = list(values)
    if len(listed) > most:
        raise ValueError(f"{name} has {len(listed)} entries, and this table has room for {most}")
    return listed


def _at_most_one(name: str, named: Any) -> list[int]:
    found = cards.ids([int(named)] if isinstance(named, int | np.integer) else named)
    if len(found) > 1:
        raise ValueError(f"{name} is one card, not {cards.text(found)}")
    return found


class _Places:
    """The cards of a position as ids, checked against the deck."""

    def __init__(self, position: Position, rules: Rules) -> None:
        others = rules.players - 1
        self.hand = cards.ids(position.hand)
        self.face_up = _at_most_one("the face-up card", position.face_up)
        self.taken = [cards.ids(held) for held in _listed("taken", position.taken, others)]
        self.thrown = [cards.ids(held) for held in _listed("thrown", position.thrown, others)]
        self.table = [sorted(cards.ids(meld)) for meld in _listed("table", position.table, 17)]
        self.on_table = [card for meld in self.table for card in meld]
        gone, thrown = cards.ids(position.gone), Counter(c for held in self.thrown for c in held)
        under = [*(thrown - Counter(gone + self.face_up)).elements(), *gone]
        self.pile = under + self.face_up
        places = {
            "in your hand": self.hand,
            "face up": self.face_up,
            "in the pile": under,
            "in an opponent's hand": [card for held in self.taken for card in held],
            "on the table": self.on_table,
        }
        for card, count in Counter(c for held in places.values() for c in held).items():
            if count > (copies := rules.deck.count(card)):
                where = [f"{held.count(card)} {at}" for at, held in places.items() if card in held]
                raise ValueError(
                    f"{rules.title} for {rules.players} players has {copies or 'none'} of "
                    f"{cards.NAMES[card]}, but there is {' and '.join(where)}"
                )


def _fields(rules: Rules, observation: NDArray[np.int16], **values: Any) -> Decoded:
    seen = rules.decode(observation)
    for name, value in values.items():
        seen[name][...] = value
    return seen


def _pay_me(position: Position, places: _Places, rules: Any, row: NDArray[np.int16]) -> None:
    held, number = len(places.hand), position.round
    if number is None:
        number = min(rules.rounds, key=lambda n: abs(rules.hand_size(n) + 0.25 - held))
    dealt = rules.hand_size(number)
    if number not in rules.rounds:
        raise ValueError(f"these rules have no round {number}")
    if held - dealt not in (0, 1):
        raise ValueError(
            f"in round {number} you hold {dealt} cards, or {dealt + 1} after the draw, not {held}"
        )
    seen = _fields(
        rules,
        row,
        round=number,
        rounds_played=rules.rounds.index(number),
        phase=PLAY if held > dealt else DRAW,
        hand_size=[held, *[dealt] * (rules.players - 1)],
        pile=cards.counts(places.pile),
        under_top=places.pile[-2] if len(places.pile) > 1 else NO_CARD,
        declarer=NOBODY,
    )
    if position.declarer is not None:
        seen.declarer[...] = whole_number("the declarer", position.declarer, 1, rules.players - 1)
        seen.said_pay_me[position.declarer] = 1


def _others_sizes(position: Position, rules: Rules, laid: int) -> list[int]:
    others, dealt = rules.players - 1, rules.hand_size(1)
    given = [
        whole_number("a hand's size", n, 1, dealt) for n in _listed("sizes", position.sizes, 9)
    ]
    held = others * dealt - laid
    if held < others:
        raise ValueError(f"the opponents cannot have laid {laid} cards and still be playing")
    if given and (len(given), sum(given)) != (others, held):
        raise ValueError(
            f"sizes must be {others} in number and add up to {held}, as the opponents have laid "
            f"{laid} cards, not {shown(given)}"
        )
    return given or [(held + seat) // others for seat in range(others)]


def _rummy(position: Position, places: _Places, rules: Any, row: NDArray[np.int16]) -> None:
    number = 1 if position.round is None else position.round
    number = whole_number("the round", number, 1, rules.max_rounds)
    seen = _fields(rules, row, round=number, rounds_played=number - 1, taken=NO_CARD)
    for meld in places.table:
        if tuple(meld) not in MELD_CARDS:
            raise ValueError(f"[{cards.text(meld)}] on the table is no set and no run")
        if meld[1] == meld[0] + 1:
            seen.runs[meld] = [2, *[1] * (len(meld) - 1)]
        else:
            seen.sets[meld] = 1
    mine, took = sorted(set(cards.ids(position.mine))), _at_most_one("took", position.took)
    if stray := [card for card in mine if card not in places.on_table]:
        raise ValueError(f"you laid {cards.text(stray)}, but no meld on the table holds it")
    if took and took[0] not in places.hand:
        raise ValueError(f"you took {cards.text(took)}, but it is not in your hand")
    held, dealt = len(places.hand), rules.hand_size(number)
    drawn = held + len(mine) - dealt
    if not held or drawn not in (0, 1):
        raise ValueError(
            f"you hold {held} cards and have laid {len(mine)}, but they must make {dealt}, or "
            f"{dealt + 1} after the draw, with one at least in hand (`mine` names those you laid)"
        )
    if (flag("melded", position.melded) or took) and not drawn:
        raise ValueError("took and melded come after the draw, which leaves you one card more")
    if position.melded and len(mine) < 3:
        raise ValueError("you have melded, so `mine` must name the cards that you laid")
    theirs = [card for card in places.on_table if card not in mine]
    sizes = [held, *_others_sizes(position, rules, len(theirs))]
    seen.laid[0, mine] = 1
    for seat, size in enumerate(sizes[1:], 1):  # who laid which changes no margin
        seen.laid[seat, [theirs.pop() for _ in range(dealt - size)]] = 1
    seen.pile[places.pile] = range(len(places.pile), 0, -1)
    seen.known[0, took] = 1
    _fields(rules, row, phase=PLAY if drawn else DRAW, hand_size=sizes, melded=position.melded)
    _fields(rules, row, opened=seen.laid.any(axis=1), taken=took[0] if took else NO_CARD)


def _shared(position: Position, places: _Places, rules: Rules, seen: Decoded) -> None:
    if seen.phase == DRAW and not places.face_up and position.declarer is None:
        raise ValueError("before the draw, the position needs its face-up card")
    seen.hand[...], seen.top[places.pile[-1:]] = cards.counts(places.hand), 1
    for seat, held in enumerate(places.taken, 1):
        if len(held) > seen.hand_size[seat]:
            raise ValueError(f"a hand of {seen.hand_size[seat]} cannot hold {cards.text(held)}")
        seen.known[seat] = cards.counts(held)
    for seat, held in enumerate(places.thrown, 1):
        seen.discarded[seat, held] = 1
    stock = len(rules.deck) - seen.hand_size.sum() - len(places.pile) - len(places.on_table)
    if stock < (seen.phase == DRAW and isinstance(rules, PayMeRules)):
        raise ValueError("too many cards are gone: none are left for the stock and the other hands")
    seen.stock_size[...], seen.pile_size[...] = stock, len(places.pile)
    own = whole_number("turns", position.turns, 0, rules.max_turns - 1)
    shown_turns = len(places.pile) - 1 + sum(map(len, places.taken))  # each ended with a discard
    turns = min(max(own * rules.players, shown_turns), rules.players * rules.max_turns - 1)
    seen.turns[...], seen.dealer[...] = turns, (-turns - 1) % rules.players
