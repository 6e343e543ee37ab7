"""From what one seat has seen to a whole history that it cannot tell from the real one.

Nothing here is given a hidden card, so none can leak.
"""

import random
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from paynme_env._core.bits import pack, unpack
from paynme_env._core.state import DRAW_DISCARD, DRAW_STOCK, PLAY
from paynme_env._history import Event
from paynme_env.game import Game, IllegalActionError
from paynme_env.open_spiel._match import DEAL, DRAW, FIRST_DEALER, Match, copied, known_of, stock_of

_TRIES = 1000
_HIDDEN = -1


def resample(start: Match, match: Match, seat: int, rng: random.Random) -> list[int]:
    """The actions from `start` to a match that is like this one for the seat."""
    if match.seen:
        actions = history_from(start, match.events(seat), match.game.observe(seat), seat, rng)
    else:
        actions = [FIRST_DEALER + match.dealer] if match.waits_for == DEAL else []
    if match.waits_for == DRAW:
        actions.append(DRAW_STOCK)
    return actions + rng.sample(match.rules.deck, len(match.dealt))


def history_from(
    start: Match, events: Sequence[Event], observation: ArrayLike, seat: int, rng: random.Random
) -> list[int]:
    """The actions, chance's too, of a match in which the seat has these events."""
    deals = [index for index, event in enumerate(events) if event.action is None]
    if deals[:1] != [0]:
        raise _misfit("they must begin with the first deal")
    actions = [FIRST_DEALER + (seat + (events[0].dealer or 0)) % start.rules.players]
    match = start.after(actions[0])
    for first, last in zip(deals, [*deals[1:], len(events)], strict=True):
        if match.waits_for != DEAL:
            raise _misfit(f"no deal is due at event {first}")
        more, match = _Round(match, events[first:last], seat).sample(observation, rng)
        actions += more
    if match.events(seat) != list(events):
        raise _misfit("playing them again gives others")
    return actions


def _misfit(cause: str) -> ValueError:
    return ValueError(f"the events are not one seat's whole history under these rules: {cause}")


class _Round:
    """One round's history, with gaps for the cards that the observer did not see."""

    def __init__(self, before: Match, events: Sequence[Event], observer: int) -> None:
        self.before, self.observer, self.result = before, observer, events[-1].result
        self.actions: list[int] = []
        self.bags: _Bags = [Counter(before.rules.deck)]
        self.draws: _Draws = defaultdict(list)
        self.needs: list[_Need] = []
        # Seats are counted from the observer. These are the cards that it knows each to hold.
        self.held = [Counter[int]() for _ in range(before.rules.players)]
        self._read_deal(events[0])
        for event, face_up, reshuffled in _watch_the_stock(self._any_deal(), events[1:], observer):
            self._read_move(event, face_up)
            if reshuffled is not None:
                self.bags.append(Counter(reshuffled))

    def _chance_gives(self, seat: int, card: int) -> None:
        if card == _HIDDEN:
            self.draws[seat, len(self.bags) - 1].append(len(self.actions))
        else:
            self.bags[-1][card] -= 1
            self.held[seat][card] += 1
        self.actions.append(card)

    def _read_deal(self, deal: Event) -> None:
        players, size = self.before.rules.players, self.before.hand_size
        if len(deal.cards) != size or deal.face_up is None:
            raise _misfit(f"this round deals {size} cards, not {len(deal.cards)}")
        for turn in range(1, players + 1):
            seat = (self.before.dealer + turn - self.observer) % players
            for card in [_HIDDEN] * size if seat else deal.cards:
                self._chance_gives(seat, card)
        self.bags[0][deal.face_up] -= 1
        self.actions.append(deal.face_up)
        if min(self.bags[0].values()) < 0:
            raise _misfit("a deal has cards that the deck has not")

    def _any_deal(self) -> Game:
        match, spare = self.before, self.bags[0].elements()
        for card in self.actions:
            match = match.after(next(spare) if card == _HIDDEN else card)
        return copied(match.game)

    def _read_move(self, event: Event, face_up: tuple[int, ...]) -> None:
        """`face_up` has the card of a draw from the stock, if everyone saw it."""
        assert event.seat is not None and event.action is not None
        self.actions.append(event.action)
        if face_up or event.action == DRAW_DISCARD:
            self.held[event.seat].update(face_up or event.cards)
        elif event.action == DRAW_STOCK:
            self._chance_gives(event.seat, event.cards[0] if event.cards else _HIDDEN)
        else:
            self.needs += self._needs_of(event.seat, event.cards)
            self.held[event.seat] -= Counter(event.cards)

    def _needs_of(self, seat: int, shown: Sequence[int]) -> list["_Need"]:
        unknown = Counter(shown) - self.held[seat]
        return [_Need(seat, card, len(self.actions)) for card in unknown.elements()]

    def sample(self, observation: ArrayLike, rng: random.Random) -> tuple[list[int], Match]:
        """The round's actions, and the match after them.

        A move such as a declaration is legal with few hands. Once a seat's move has been refused,
        its hand comes from `Game.from_observation`, which knows how to find one.
        """
        rules, refused = self.before.rules, set[int]()
        for _ in range(_TRIES):
            hands = dict(enumerate(self.result.hands)) if self.result else {}
            if refused:
                imagined = Game.from_observation(rules, observation, rng.getrandbits(63))
                hands = {seat: imagined.snapshot().hands[seat] for seat in sorted(refused)}
            last = [need for seat, hand in hands.items() for need in self._needs_of(seat, hand)]
            placed = _place(self.bags, self.draws, self.needs + last, rng)
            if placed is None:
                if refused:
                    continue
                break
            actions = [placed.get(index, action) for index, action in enumerate(self.actions)]
            match = self.before
            try:
                for action in actions:
                    match = match.after(action)
            except IllegalActionError as error:
                seat = (match.game.player - self.observer) % rules.players
                if self.result or seat == 0:
                    raise _misfit(str(error)) from None
                refused.add(seat)
            else:
                return actions, match
        raise _misfit("no hidden cards were found that fit them")


def _watch_the_stock(
    game: Game, moves: Sequence[Event], observer: int
) -> Iterator[tuple[Event, tuple[int, ...], list[int] | None]]:
    """Each move, a card that it drew from the stock face up, and the stock if it was reshuffled.

    Those depend on no hidden card, but only the engine knows their rules. So it plays the moves
    in `game`, where each player is handed just the cards that it is about to show.
    """
    states, rules = game._states, game.rules
    for event in moves:
        seat, action, stock_size = game.player, event.action or 0, states["stock_size"][0]
        if event.seat != (seat - observer) % rules.players:
            raise _misfit(f"it is another seat's turn at: {event}")
        if event.result is not None:
            yield event, (), None
            continue
        draws, known = action in (DRAW_STOCK, DRAW_DISCARD), known_of(game, seat)
        states["seats"]["hand"][0, seat] = pack(() if draws else event.cards)
        if _is_up_to_the_hand(game, event):
            states["legal"] = -1
        if not game.action_mask()[action]:
            raise _misfit(f"this cannot come next: {event}")
        game.step(action)
        if game.round_done:
            raise _misfit(f"the round would end at: {event}")
        in_view = action == DRAW_STOCK and known_of(game, seat) != known
        refilled = not draws and states["stock_size"][0] > stock_size
        face_up = unpack(states["seats"]["hand"][0, seat]) if in_view else ()
        yield event, face_up, stock_of(game) if refilled else None


def _is_up_to_the_hand(game: Game, event: Event) -> bool:
    """Whether some hand might allow a move. Kernels check no bounds, so no other may be forced."""
    state, action = game._states[0], event.action or 0
    if state["phase"] != PLAY:
        return bool(action == DRAW_DISCARD and state["pile_size"] > 0)
    has_enough = len(event.cards) <= state["seats"]["size"][game.player]
    named = game.rules._actions.cards[action]
    return bool(action > DRAW_DISCARD and event.cards == named and has_enough)


# Picking the card of each hidden draw, so that every seat holds its cards in time to show them.


class _Need(NamedTuple):
    """A seat got this card unseen, before this place in the round's history."""

    seat: int
    card: int
    before: int


_Bags = list[Counter[int]]
"""The cards that the observer did not see leave the deck, and then each reshuffled stock."""
_Draws = dict[tuple[int, int], list[int]]
"""By seat and bag: the ascending places in the history of the cards that it got unseen."""


def _place(
    bags: _Bags, draws: _Draws, needs: list[_Need], rng: random.Random
) -> dict[int, int] | None:
    """A card for each place, at random. None if the needs cannot be met."""
    needs = sorted(needs, key=lambda need: need.before)
    sources = _choose_bags(bags, draws, needs, rng) if needs and bags[1:] else [0] * len(needs)
    if sources is None:
        return None
    left, free = [bag.copy() for bag in bags], {key: list(places) for key, places in draws.items()}
    placed = {}
    for (seat, card, before), bag in zip(needs, sources, strict=True):
        places = free.get((seat, bag), [])
        in_time = bisect_left(places, before)
        if not in_time or left[bag][card] <= 0:
            return None
        placed[places.pop(rng.randrange(in_time))] = card
        left[bag][card] -= 1
    for bag, counts in enumerate(left):
        places = [at for (_, source), rest in free.items() if source == bag for at in rest]
        spare = list(counts.elements())
        if len(spare) < len(places):
            return None
        placed.update(zip(places, rng.sample(spare, len(places)), strict=True))
    return placed


def _choose_bags(
    bags: _Bags, draws: _Draws, needs: list[_Need], rng: random.Random
) -> list[int] | None:
    """The bag that meets each need.

    With several decks a card can be in more than one, and the seats compete for its copies. So
    this is an integer program, with a 0 or 1 for each need and bag, and random costs.
    """
    from scipy import optimize, sparse  # slow to import, and seldom needed

    ways: list[int] = []  # the bag of each variable
    of_need: list[list[int]] = [[] for _ in needs]
    of_card, of_seat = defaultdict(list), defaultdict(list)
    for index, (seat, card, before) in enumerate(needs):
        for bag, counts in enumerate(bags):
            in_time = bisect_left(draws.get((seat, bag), []), before)
            if in_time and counts[card] > 0:
                of_need[index].append(len(ways))
                of_card[bag, card].append(len(ways))
                of_seat[seat, bag].append((in_time, len(ways)))
                ways.append(bag)
    if not all(of_need):
        return None

    sums = [(terms, 1, 1) for terms in of_need]  # variables, and the bounds of their sum
    sums += [(terms, 0, bags[bag][card]) for (bag, card), terms in of_card.items()]
    for rivals in of_seat.values():  # a seat's first n draws meet at most n needs
        for n in sorted({in_time for in_time, _ in rivals}):
            sums.append(([way for in_time, way in rivals if in_time <= n], 0, n))
    rows, low, high = zip(*sums, strict=True)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    columns = np.concatenate(rows, dtype=np.int32)
    matrix = sparse.csr_array((np.ones(len(columns)), columns, starts))
    solved = optimize.milp(
        [rng.random() for _ in ways],
        constraints=optimize.LinearConstraint(matrix, low, high),
        integrality=1,
        bounds=optimize.Bounds(0, 1),
        options={"mip_rel_gap": 1.0},  # any solution will do
    )
    return [ways[way] for way in np.flatnonzero(solved.x > 0.5)] if solved.success else None
