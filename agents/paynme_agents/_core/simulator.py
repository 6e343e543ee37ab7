"""Deals the hidden cards of a position and plays its round out, for `search` and the hints."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._core.inference import turns_had
from paynme_agents._core.profile import Profile, profile_of
from paynme_agents._core.tactics import own_turns
from paynme_agents._core.winning import WinModel
from paynme_agents.base import Agent, Factory, act, is_stateful, wants_context
from paynme_env import BatchEnv, Rules
from paynme_env._core import hidden, state
from paynme_env._core.bits import EVERY_CARD, add, count, get, has, remove
from paynme_env._core.compiler.jit import Array, Record, entry, kernel, named
from paynme_env._core.engine import WAIT, Engine
from paynme_env._core.generator import below, derive, shuffle, uniform
from paynme_env._core.hidden import UNSEEN
from paynme_env._core.intrinsics import copy_record, scratch
from paynme_env._core.state import DRAW_DISCARD, MAX_SEATS
from paynme_env.batch import batch_of, states_of
from paynme_env.rules import compiled

# Deals the hidden cards of a position and plays its round out, for `search` and `play_outs`.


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


# Play-outs in which any agent plays every seat.


_MOVES_A_TURN = 16  # no turn has more


def play_with(
    agent: Agent, rules: Rules, dealt: NDArray[Any], actions: NDArray[np.int64]
) -> NDArray[np.int16]:
    """(deals, actions, players) points. A round that outlasts the horizon scores nothing."""
    if wants_context(agent) or is_stateful(agent):
        raise ValueError("a play-out has no history, so its player must need none")
    env = batch_of(rules, np.repeat(dealt, len(actions)))
    points = np.zeros((env.num_envs, rules.players), np.int16)
    rows, chosen = np.arange(env.num_envs), np.tile(actions, len(dealt))
    for _ in range(HORIZON * rules.players * _MOVES_A_TURN):
        step = env.step(chosen)
        ended, going = step.round_done, ~step.round_done & (chosen != WAIT)
        points[rows[ended]] = rules.sign * states_of(env)["seats"]["score"][ended, : rules.players]
        if not going.any():
            break
        chosen = np.full(len(rows), WAIT)
        chosen[going] = act(agent, step.observation[going], step.action_mask[going], None)
        if going.mean() < 0.5:  # the finished rounds need not be stepped
            env, rows, chosen = batch_of(rules, states_of(env)[going]), rows[going], chosen[going]
    return points.reshape(len(dealt), len(actions), -1)


# The chance of winning the match after each play-out of its present round.


_ROUNDS, _FUTURES = 4096, 4096  # played to fit the model, of all kinds together; drawn from it
_FUTURES_A_DEAL = 16
_AGENTS_MATCHES, _AGENTS_ROUNDS, _AGENTS_FUTURES = 64, 1024, 1024  # fewer, as an agent is slow
_MOST_STEPS = 2048  # of those matches, since some rules let a round go on and on


@functools.lru_cache(maxsize=8)
def _model(rules: Rules) -> WinModel:
    """Fitted to rounds of the play-outs' quick players, so every seat is taken to be as good."""
    own, model = compiled(rules), WinModel(rules, _FUTURES)
    options, settings = own.options.copy(), profile_of(rules).experts[0].settings()
    options["max_turns"] = min(rules.max_turns, HORIZON)
    count = _ROUNDS // len(rules.distinct_rounds)
    for number in rules.distinct_rounds:
        place, points = rules.rounds_before(number), np.empty((count, rules.players), np.int16)
        simulator_of(rules).sample_rounds(own.new_states(1), options, settings, place, points)
        model.add(np.full(count, place), np.full(count, rules.players - 1), points)
    model.fit(np.random.default_rng(0))
    return model


@functools.lru_cache(maxsize=8)
def model_from_play(factory: Factory, rules: Rules) -> WinModel:
    """Fitted to an agent's own rounds, as the model that paid it in training was."""
    agent, env = factory(rules, 0), BatchEnv(rules, _AGENTS_MATCHES, "points")
    model, step, rounds = WinModel(rules, _AGENTS_FUTURES), env.reset(0), 0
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
    chances = _model(rules).chances(totals, played, dealer, first, _FUTURES_A_DEAL)
    return chances[:, 0].reshape(deals, actions)
