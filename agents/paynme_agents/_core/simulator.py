"""Deals the hidden cards of a position and plays its round out, for `search` and the hints.

Scripted players play inside a kernel, from `playing_out`. Any other agent plays a batch of games at
a `PlayOutTable`. `win_chances` says what the results are worth to the match.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.inference import turns_had
from paynme_agents._core.profile import Policy, Profile, profile_of
from paynme_agents._core.seats import Player, Table
from paynme_agents._core.tactics import own_turns
from paynme_agents._core.winning import WinModel
from paynme_agents.base import Factory
from paynme_env import BatchEnv, Rules, Step
from paynme_env._core import hidden, state
from paynme_env._core.bits import has
from paynme_env._core.compiler.jit import Array, Record, entry, kernel, named
from paynme_env._core.engine import Engine
from paynme_env._core.generator import derive, shuffle, uniform
from paynme_env._core.hidden import UNSEEN
from paynme_env._core.intrinsics import copy_record, scratch
from paynme_env._core.state import DRAW_DISCARD, PLAY
from paynme_env.batch import batch_of
from paynme_env.cards import NUM_CARDS
from paynme_env.rules import compiled

HORIZON = 100  # a play-out's round ends after so many more turns each, whatever `max_turns` is
QUICK, _CAREFUL = -1, -2  # for the move after the first: the quick policy's, or expert's
CHAIN = 64  # a search's deals between fresh starts
_FIRST_SWAPS = 12  # tried at a fresh start, for each hidden card in a hand
_MOST_SWAPS = 14  # between deals: one for each such card, up to so many

PlayOut = Callable[[Record, Record, Array, int, int, Record], None]
States = NDArray[Any]


def playing_out(play: Callable[..., Any], quick: Policy, careful: Policy) -> PlayOut:
    """A kernel that makes `end` the state when the round is over, after an action and a `reply`."""

    @kernel
    @named(quick.__name__)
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
                action = careful(end, options, settings) if reply == _CAREFUL else reply
                reply = QUICK

    return play_out


@kernel
def bury_a_card(game: Record) -> None:
    """Move the stock's top card to its bottom, before a draw from the pile.

    Later draws are then the same as after a draw from the stock, so the two are easier to compare.
    """
    for place in range(game.stock_size - 1, 0, -1):
        game.stock[place], game.stock[place - 1] = game.stock[place - 1], game.stock[place]


@entry
def bury_in_each(games: Array, which: Array) -> None:
    for row in range(len(games)):
        if which[row]:
            bury_a_card(games[row])


_SPREAD_PLACES = 6
_OWED = np.dtype([("at", "f8", (_SPREAD_PLACES, NUM_CARDS))])


@entry
def spread_draws(games: Array) -> None:
    """Reorder the unknown stocks of one position's deals, so that the next draws come evenly.

    Each of the top places gets the card that it is owed most, give or take some chance. So a card
    comes there about as often as it should, which shuffling achieves only in many more deals.
    """
    owed = scratch(_OWED).at
    for depth in range(_SPREAD_PLACES):
        for card in range(NUM_CARDS):
            owed[depth, card] = 0
    for row in range(len(games)):
        stock, size = games[row].stock, games[row].stock_size
        for depth in range(min(_SPREAD_PLACES, size)):
            top, best, most = size - 1 - depth, 0, -np.inf
            for place in range(top + 1):
                owed[depth, stock[place]] += 1 / (top + 1)
                claim = owed[depth, stock[place]] + uniform(games[0]) / 2
                if claim > most:
                    best, most = place, claim
            stock[best], stock[top] = stock[top], stock[best]
            owed[depth, stock[top]] -= 1


@kernel
def _seats_to_guess(game: Record, unseen: Record) -> int:
    """Those that have moved. None if a swap could undo a declaration or a known stock."""
    seats = 0
    if not unseen.melded_seats and hidden.stock_is_unknown(unseen):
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
        return np.dtype([("unseen", UNSEEN), ("options", self.engine.options)])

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
            if infers:
                world.unseen.guessed_seats = _seats_to_guess(game, world.unseen)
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
        def misfit(game: Record, unseen: Record, seat: int) -> float:
            return -log_odds(game, seat) if has(unseen.guessed_seats, seat) else 0.0

        try_swap = hidden.metropolis_step(misfit, always_draws=True)

        @kernel
        @named(self.engine.name)
        def deal(game: Record, world: Record, afresh: bool) -> bool:
            unseen, guessed = world.unseen, world.unseen.guessed_seats
            if afresh or not (guessed or unseen.melded_seats):
                if not hidden.deal_unseen(game, unseen):
                    return False
                for seat in range(game.players):
                    unseen.misfit[seat] = misfit(game, unseen, seat)
            held = unseen.count - unseen.stock if guessed else 0
            for _ in range(held * _FIRST_SWAPS if afresh else min(held, _MOST_SWAPS)):
                try_swap(game, unseen, 1.0)
            shuffle(game, unseen.cards, unseen.stock)
            for place in range(unseen.stock):
                game.stock[place] = unseen.cards[place]
            return True

        return deal

    @functools.cached_property
    def play_out(self) -> PlayOut:
        script = self.profile.experts[0]
        return playing_out(self.engine.play, script.quick, script.policy)

    @functools.cached_property
    def play_all(self) -> Callable[..., bool]:
        """Fill `points` (deals, actions, players). Each deal is independent of the others.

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
                if not deal(game, world, True):
                    return False
                for j in range(len(actions)):
                    reply = _CAREFUL if actions[j] <= DRAW_DISCARD else QUICK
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
    def undo_discard(self) -> Callable[[Array], None]:
        """Go back to just before the last seat threw the face-up card, as near as is known."""
        update_legal = self.engine.update_legal

        @entry
        @named(self.engine.name)
        def undo_discard(games: Array) -> None:
            for i in range(len(games)):
                game = games[i]
                game.seats[0].size -= game.phase == PLAY
                game.player, game.turns = game.players - 1, max(0, game.turns - 1)
                game.seats[game.player].discarded &= ~(1 << state.top_card(game))
                state.receive(game, state.top_card(game), False)
                game.pile_size -= 1
                update_legal(game)

        return undo_discard

    @functools.cached_property
    def sample_rounds(self) -> Callable[[Array, Array, Array, int, Array], None]:
        """Fill `points` (rounds, players) with rounds of quick play, dealt by the last seat."""
        start_round, play_out = self.engine.start_round, self.play_out
        quick = self.profile.experts[0].quick

        @entry
        @named(self.engine.name)
        def sample_rounds(
            games: Array, options: Array, settings: Array, place: int, points: Array
        ) -> None:
            game, end = games[0], games[1]
            for seed in range(len(points)):
                state.start_match(game, options[0], seed)
                game.rounds_played, game.dealer = place, game.players - 1
                state.shuffle_deck(game, options[0])
                start_round(game, options[0])
                first = quick(game, options[0], settings)
                play_out(game, options[0], settings, first, QUICK, end)
                for seat in range(game.players):
                    points[seed, seat] = options[0].sign * end.seats[seat].score

        return sample_rounds


@functools.cache
def _simulator(profile: Profile, engine: Engine) -> Simulator:
    return Simulator(profile, engine)


def simulator_of(rules: Rules) -> Simulator:
    return _simulator(profile_of(rules), compiled(rules).engine)


# Play-outs in which any agent plays every seat.


def is_shuffled(dealt: States) -> bool:
    """Whether the order of the stock is unknown, by some deals of one position."""
    return bool((dealt["stock"] != dealt["stock"][0]).any())


def each_on_each(
    dealt: States, moves: NDArray[Any], buries: bool = True
) -> tuple[States, NDArray[Any]]:
    """The games and the first moves that try each move on each deal."""
    games, chosen = np.repeat(dealt, len(moves)), np.tile(moves, len(dealt))
    if buries and is_shuffled(dealt):
        bury_in_each(games, chosen == DRAW_DISCARD)
    return games, chosen


class PlayOutTable(Table):
    """Plays `games` on in place, each until its round ends.

    It stops sooner where seat 0 is to act, once everyone has had `turns` more turns.
    """

    def __init__(self, rules: Rules, games: States, player: Player, turns: int) -> None:
        if player.reads or player.is_stateful:
            raise ValueError("a play-out has no history, so its player must need none")
        super().__init__(batch_of(rules, games))
        self.seat(self.everyone, player)
        self._games, self._last_turn = games, games["turns"] + turns * rules.players
        self.ended = np.zeros(len(games), bool)
        """The games whose rounds ended. Their seats hold the rounds' scores."""

    def after_step(self, step: Step, actions: NDArray[np.int64]) -> None:
        self.ended |= step.round_done
        self.held = self.ended | ((step.player == 0) & (self._games["turns"] >= self._last_turn))


# The chance of winning the match after each play-out of its present round.


_ROUNDS, _FUTURES = 4096, 4096  # played to fit the model, of all kinds together; drawn from it
_FUTURES_A_DEAL = 16
_AGENTS_MATCHES, _AGENTS_ROUNDS = 64, 1024  # fewer, as an agent is slow
_MOST_STEPS = 2048  # of those matches, since some rules let a round go on and on


@functools.lru_cache(maxsize=8)
def model_of(rules: Rules) -> WinModel:
    """Fitted to rounds of the play-outs' quick players, so every seat is taken to be as good."""
    own, model = compiled(rules), WinModel(rules, _FUTURES)
    options, settings = own.options.copy(), profile_of(rules).experts[0].settings()
    options["max_turns"] = min(rules.max_turns, HORIZON)
    count = _ROUNDS // len(rules.distinct_rounds)
    for number in rules.distinct_rounds:
        place, points = rules.rounds_before(number), np.empty((count, rules.players), np.int16)
        simulator_of(rules).sample_rounds(own.new_states(2), options, settings, place, points)
        model.add(np.full(count, place), np.full(count, rules.players - 1), points)
    model.fit(np.random.default_rng(0))
    return model


@functools.lru_cache(maxsize=8)
def model_from_play(factory: Factory, rules: Rules, futures: int) -> WinModel:
    """Fitted to an agent's own rounds, as the model that paid it in training was."""
    agent, env = factory(rules, 0), BatchEnv(rules, _AGENTS_MATCHES, "points")
    model, step, rounds = WinModel(rules, futures), env.reset(0), 0
    for _ in range(_MOST_STEPS):
        actions, going = np.zeros(env.num_envs, np.int64), ~step.done
        actions[going] = agent.act(step.observation[going], step.action_mask[going])
        step = env.step(actions)
        rounds += len(model.add_ended(step, env))
        if rounds >= _AGENTS_ROUNDS:
            break
    model.fit(np.random.default_rng(0))
    return model


def win_chances(
    rules: Rules, observation: NDArray[np.int16], points: NDArray[np.int16], earlier: int = 0
) -> NDArray[np.float64]:
    """The observer's: (deals, actions, players) points -> (deals, actions).

    The actions of one deal share their futures, as they share its cards. Deals that follow
    `earlier` ones take the futures after theirs.
    """
    seen, (deals, actions, _) = rules.decode(observation), points.shape
    totals = rules.sign * seen.total.astype(np.int64) + points
    played, dealer = int(seen.rounds_played) + 1, (int(seen.dealer) + 1) % rules.players
    first = np.repeat(np.arange(earlier, earlier + deals) * _FUTURES_A_DEAL, actions)
    chances = model_of(rules).chances(totals, played, dealer, first, _FUTURES_A_DEAL)
    return chances[:, 0].reshape(deals, actions)
