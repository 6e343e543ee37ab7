"""Deals the hidden cards of a position and plays its round out, for `search` and `play_outs`."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from paynme_agents._planning.inference import turns_had
from paynme_agents._profile import Profile, profile_of
from paynme_agents._scripted.moves import own_turns
from paynme_env import Rules
from paynme_env._kit.bits import EVERY_CARD, add, count, get, has, remove
from paynme_env._kit.engine import DRAW_DISCARD, MAX_SEATS, UNSEEN, Engine, compiled, hidden, state
from paynme_env._kit.kernels import (
    Array,
    Record,
    below,
    copy_record,
    derive,
    entry,
    kernel,
    named,
    scratch,
    shuffle,
    uniform,
)

HORIZON = 100  # a play-out's round ends after so many more turns each, whatever `max_turns` is
QUICK, CAREFUL = -1, -2  # in place of the move after the first: the quick policy's, or expert's
CHAIN = 64  # a search's deals between fresh starts
_FIRST_SWAPS = 12  # tried at a fresh start, for each hidden card in a hand
_MOST_SWAPS = 14  # between deals: one for each such card, up to so many


@kernel
def _swap(game: Record, unseen: Record, i: int, j: int) -> None:
    """Exchange two of the unseen cards, in their list and in the hands that hold them."""
    for place, other in ((i, j), (j, i)):
        if place >= unseen.stock:
            remove(game.seats[unseen.holder[place]].hand, unseen.cards[place])
            add(game.seats[unseen.holder[place]].hand, unseen.cards[other])
    unseen.cards[i], unseen.cards[j] = unseen.cards[j], unseen.cards[i]


@kernel
def _seats_to_guess(game: Record, unseen: Record) -> int:
    """Those that have moved. None if a swap could undo a declaration or a known stock."""
    seats = 0
    if not unseen.melded_seats and count(get(unseen.stock_from), EVERY_CARD) == unseen.count:
        for seat in range(1, game.players):
            seats |= int(turns_had(game, seat) > 0) << seat
    return seats if unseen.count > unseen.stock else 0


@dataclass(frozen=True, eq=False)
class Simulator:
    """One game's kernels. `game` is always a state read from an observation."""

    profile: Profile
    engine: Engine

    @functools.cached_property
    def world(self) -> np.dtype:
        """What stays the same from one deal of a position to the next."""
        return np.dtype(
            [
                ("unseen", UNSEEN),
                ("options", self.engine.options),
                ("guessed", "i8"),  # a bit for each seat whose hand is weighed by its moves
                ("log_odds", "f8", MAX_SEATS),
            ]
        )

    @functools.cached_property
    def prepare(self) -> Callable[[Record, Record, bool, Record], bool]:
        """Begin a world. Returns whether the cards add up."""
        list_unseen = self.engine.list_unseen

        @kernel
        @named(self.engine.name)
        def prepare(game: Record, options: Record, infers: bool, world: Record) -> bool:
            copy_record(world.options, options)
            world.options.max_turns = min(options.max_turns, own_turns(game) + HORIZON)
            if not list_unseen(game, options, world.unseen):
                return False
            world.guessed = _seats_to_guess(game, world.unseen) if infers else 0
            return True

        return prepare

    @functools.cached_property
    def deal(self) -> Callable[[Record, Record, bool], bool]:
        """Deal the hidden cards: afresh, or a few Metropolis swaps away from the last deal.

        Hands come up in proportion to their odds. Returns whether a deal was found.
        """
        log_odds = self.profile.inference.log_odds

        @kernel
        @named(self.engine.name)
        def deal(game: Record, world: Record, afresh: bool) -> bool:
            unseen, guessed, odds = world.unseen, world.guessed, world.log_odds
            if afresh or not (guessed or unseen.melded_seats):
                if not hidden.deal_unseen(game, unseen):
                    return False
                for seat in range(game.players):
                    odds[seat] = log_odds(game, seat) if has(guessed, seat) else 0.0
            held = unseen.count - unseen.stock if guessed else 0
            for _ in range(held * _FIRST_SWAPS if afresh else min(held, _MOST_SWAPS)):
                i, j = unseen.stock + below(game, held), below(game, unseen.count)
                one, other = unseen.holder[i], unseen.holder[j] if j >= unseen.stock else 0
                if one == other:
                    continue
                _swap(game, unseen, i, j)
                first = log_odds(game, one) if has(guessed, one) else 0.0
                second = log_odds(game, other) if has(guessed, other) else 0.0
                if uniform(game) < math.exp(first + second - odds[one] - odds[other]):
                    odds[one], odds[other] = first, second
                else:
                    _swap(game, unseen, i, j)
            shuffle(game, unseen.cards, unseen.stock)
            for place in range(unseen.stock):
                game.stock[place] = unseen.cards[place]
            return True

        return deal

    @functools.cached_property
    def play_out(self) -> Callable[[Record, Record, Array, int, int, Record], None]:
        """Make `end` the state that an action and then `reply` lead to, when the round is over."""
        play, script = self.engine.play, self.profile.experts[0]
        careful, quick = script.policy, script.quick

        @kernel
        @named(self.engine.name)
        def play_out(
            game: Record, options: Record, settings: Array, action: int, reply: int, end: Record
        ) -> None:
            copy_record(end, game)
            while True:
                play(end, options, action)
                if end.round_done:
                    return
                if reply == QUICK:
                    action = quick(end, options, settings)
                else:
                    action = careful(end, options, settings) if reply == CAREFUL else reply
                    reply = QUICK

        return play_out

    @functools.cached_property
    def play_all(self) -> Callable[..., bool]:
        """Fill `points` (deals, actions, players). Each run of `chain` deals begins afresh.

        `pile` has the pile's cards in their order, the top last.
        Returns whether the observation is that of a player to act, with a deal that fits it.
        """
        read, prepare, deal, play_out = self.engine.read, self.prepare, self.deal, self.play_out
        world_dtype = self.world

        @entry
        @named(self.engine.name)
        def play_all(
            games: Array,
            options: Array,
            settings: Array,
            row: Array,
            pile: Array,
            actions: Array,
            infers: bool,
            chain: int,
            seeds: tuple[int, int],
            points: Array,
        ) -> bool:
            game, end, world = games[0], games[1], scratch(world_dtype)
            if not (read(game, options[0], row) and prepare(game, options[0], infers, world)):
                return False
            for place in range(len(pile)):
                game.pile[place] = pile[place]
            game.rng = derive(seeds[0], seeds[1])
            for i in range(len(points)):
                if not deal(game, world, i % chain == 0):
                    return False
                for j in range(len(actions)):
                    reply = CAREFUL if actions[j] <= DRAW_DISCARD else QUICK
                    play_out(game, world.options, settings, actions[j], reply, end)
                    for seat in range(game.players):
                        points[i, j, seat] = options[0].sign * end.seats[seat].score
            return True

        return play_all

    @functools.cached_property
    def deal_all(self) -> Callable[..., bool]:
        """Fill `dealt` with whole states, for players that are no kernels. Else like `play_all`.

        Unless it is `patient`, it finds no deal once a hand is declared.
        """
        read, update_legal = self.engine.read, self.engine.update_legal
        prepare, deal, world_dtype = self.prepare, self.deal, self.world

        @entry
        @named(self.engine.name)
        def deal_all(
            games: Array,
            options: Array,
            row: Array,
            infers: bool,
            chain: int,
            seeds: tuple[int, int],
            patient: bool,
            dealt: Array,
        ) -> bool:
            game, world = games[0], scratch(world_dtype)
            if not (read(game, options[0], row) and prepare(game, options[0], infers, world)):
                return False
            if world.unseen.melded_seats and not patient:
                return False
            game.rng = derive(seeds[0], seeds[1])
            update_legal(game)
            for i in range(len(dealt)):
                if not deal(game, world, i % chain == 0):
                    return False
                copy_record(dealt[i], game)
            return True

        return deal_all

    @functools.cached_property
    def sample_rounds(self) -> Callable[[Array, Array, Array, int, Array], None]:
        """Fill `points` (rounds, players) with rounds of quick play, dealt by the last seat."""
        start_round, play, quick = (
            self.engine.start_round,
            self.engine.play,
            self.profile.experts[0].quick,
        )

        @entry
        @named(self.engine.name)
        def sample_rounds(
            games: Array, options: Array, settings: Array, place: int, points: Array
        ) -> None:
            game = games[0]
            for seed in range(len(points)):
                state.start_match(game, options[0], seed)
                game.rounds_played, game.dealer = place, game.players - 1
                state.shuffle_deck(game, options[0])
                start_round(game, options[0])
                while not game.round_done:
                    play(game, options[0], quick(game, options[0], settings))
                for seat in range(game.players):
                    points[seed, seat] = options[0].sign * game.seats[seat].score

        return sample_rounds


@functools.cache
def _simulator(profile: Profile, engine: Engine) -> Simulator:
    return Simulator(profile, engine)


def simulator_of(meld_rules: Rules) -> Simulator:
    return _simulator(profile_of(meld_rules), compiled(meld_rules).engine)
