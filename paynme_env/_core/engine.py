"""What a game must provide, and the loops over many games that are built from it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_env._core import hidden, state
from paynme_env._core.bits import Cards, has, without_lowest
from paynme_env._core.compiler.jit import Array, Record, entry, inline, kernel, named
from paynme_env._core.generator import RNG, below, derive
from paynme_env._core.hidden import UNSEEN
from paynme_env._core.intrinsics import LANES, gather, lowest, popcount, prefetch, scratch, spread
from paynme_env._core.state import OVER, legal_bits, swap_hand
from paynme_env._core.view import Field, ObservationLayout
from paynme_env._util.checks import shown

# Masks: a game's legal actions as a row of bytes


@inline
def write_mask(game: Record, actions: int, mask: Array) -> None:
    """16 actions at a time. The last 16 overlap the ones before."""
    for first in range(0, actions - LANES, LANES):
        spread(mask, first, legal_bits(game, first, LANES), 0)
    spread(mask, actions - LANES, legal_bits(game, actions - LANES, LANES), 0)


@inline
def _word_of(mask: Array, actions: int, word: int) -> int:
    """64 actions of a mask, as bits."""
    bits = 0
    for shift in range(0, 64, LANES):
        first = 64 * word + shift
        start = min(first, actions - LANES)
        bits |= gather(mask, start, -1) >> first - start << shift
    return bits


@inline
def read_mask(game: Record, actions: int, mask: Array) -> None:
    for word in range(len(game.legal)):
        game.legal[word] = _word_of(mask, actions, word)


@inline
def narrow_to(game: Record, actions: int, mask: Array) -> int:
    """Leave legal only what a mask allows. Returns an illegal action that it allows, or -1."""
    for word in range(len(game.legal)):
        allowed = _word_of(mask, actions, word)
        if allowed & ~game.legal[word]:
            return 64 * word + lowest(allowed & ~game.legal[word])
        game.legal[word] = allowed
    return -1


@inline
def count_legal(game: Record) -> int:
    choices = 0
    for bits in game.legal:
        choices += popcount(bits)
    return choices


@kernel
def random_action(game: Record, generator: Record) -> int:
    """Any legal action, all equally likely; -1 if there is none."""
    skip = below(generator, count_legal(game))
    for word in range(len(game.legal)):
        bits = game.legal[word]
        if skip < popcount(bits):
            for _ in range(skip):
                bits = without_lowest(bits)
            return 64 * word + lowest(bits)
        skip -= popcount(bits)
    return -1


# Rewards: what each seat is paid for the step just made


REWARDS = ("margin", "points", "win")
MARGIN, POINTS, WIN = range(len(REWARDS))


def reward_kind(name: object) -> int:
    if not isinstance(name, str) or name not in REWARDS:
        raise ValueError(f"reward must be one of {', '.join(REWARDS)}, not {shown(name)}")
    return REWARDS.index(name)


@kernel
def winners(game: Record, options: Record) -> int:
    """A bit for each seat with the best total."""
    best, seats = options.sign * game.seats[0].total, 0
    for seat in range(game.players):
        total = options.sign * game.seats[seat].total
        if total >= best:
            best, seats = total, 1 << seat | (seats if total == best else 0)
    return seats


@kernel
def margin(game: Record, options: Record, seat: int) -> float:
    """A seat's points in the last finished round, less the mean of the others'."""
    others = 0
    for other in range(game.players):
        others += game.seats[other].score
    own = game.seats[seat].score
    return options.sign * (own * game.players - others) / (game.players - 1)


@kernel
def share_of_win(game: Record, options: Record, seat: int) -> float:
    seats = winners(game, options)
    won = popcount(seats)
    if game.phase != OVER or won == game.players:
        return 0.0
    return 1 / won if has(seats, seat) else -1 / (game.players - won)


@kernel
def pay(game: Record, options: Record, kind: int, rewards: Array) -> None:
    for seat in range(game.players):
        if not game.round_done:
            rewards[seat] = 0
        elif kind == MARGIN:
            rewards[seat] = margin(game, options, seat)
        elif kind == POINTS:
            rewards[seat] = options.sign * game.seats[seat].score
        else:
            rewards[seat] = share_of_win(game, options, seat)


# The loops


ALL_GOOD = WAIT = -1  # no game is at fault; the action that leaves a game as it is


@dataclass(frozen=True, eq=False)
class Engine:
    """One game's kernels. Nothing is compiled until it is first called."""

    name: str
    state: np.dtype
    options: np.dtype
    num_actions: int
    head_fields: tuple[Field, ...]
    seat_fields: tuple[Field, ...]
    start_round: Callable[[Record, Record], None]
    play: Callable[[Record, Record, int], None]
    update_legal: Callable[[Record], None]
    observe: Callable[[Record, int, Array], None]
    read: Callable[[Record, Record, Array], bool]
    list_unseen: Callable[[Record, Record, Record], bool]
    check_legal: Callable[[Record], None] | None = None
    """A faster `update_legal` for checking a mask: it may leave out what `legal` does not hold."""
    swap_hand: Callable[[Record, Cards], None] = swap_hand
    """A game's own, if a seat has other secrets that follow from its hand."""

    @functools.cached_property
    def begin(self) -> Callable[[Record, Record, int], None]:
        """The kernel that starts a match."""
        start_round = self.start_round

        @kernel
        @named(self.name)
        def begin(game: Record, options: Record, seed: int) -> None:
            state.start_match(game, options, seed)
            state.shuffle_deck(game, options)
            start_round(game, options)

        return begin

    @functools.cached_property
    def step(self) -> Callable[[Record, Record, int], None]:
        """The kernel that plays a legal action, and deals the next round if it ends one."""
        play, start_round = self.play, self.start_round

        @kernel
        @named(self.name)
        def step(game: Record, options: Record, action: int) -> None:
            game.round_done = False
            play(game, options, action)
            if game.round_done and game.phase != OVER:
                state.pass_the_deal(game, options)
                start_round(game, options)

        return step

    @functools.cached_property
    def reset_all(self) -> Callable[[Array, Array, Array], None]:
        begin = self.begin

        @entry
        @named(self.name)
        def reset_all(games: Array, options: Array, seeds: Array) -> None:
            for i in range(len(games)):
                begin(games[i], options[0], seeds[i])

        return reset_all

    @functools.cached_property
    def step_all(self) -> Callable[..., None]:
        """Step, restart or leave each game, and report it while it is in the processor's cache.

        With `in_place` the arrays hold the last step, so a game that waits costs almost nothing.
        """
        begin, step, observe, num_actions = self.begin, self.step, self.observe, self.num_actions

        @entry
        @named(self.name)
        def step_all(
            options: Array,
            reward: int,
            in_place: bool,
            games: Array,
            actions: Array,
            observation: Array,
            action_mask: Array,
            player: Array,
            paid: Array,
            scores: Array,
            round_done: Array,
            done: Array,
            seed: Array,
        ) -> None:
            for i in range(len(games)):
                if in_place and actions[i] == WAIT and not round_done[i]:
                    continue
                prefetch(games, i + 2)
                game = games[i]
                if actions[i] == WAIT:
                    game.round_done = False
                elif game.phase == OVER:
                    begin(game, options[0], state.restart_seed(game))
                else:
                    step(game, options[0], actions[i])
                observe(game, game.player, observation[i])
                write_mask(game, num_actions, action_mask[i])
                if game.phase == OVER:
                    action_mask[i, 0] = 1
                pay(game, options[0], reward, paid[i])
                for seat in range(game.players):
                    scores[i, seat] = game.seats[seat].total
                player[i], seed[i] = game.player, game.seed
                round_done[i], done[i] = game.round_done, game.phase == OVER

        return step_all

    @functools.cached_property
    def step_one(self) -> Callable[[Array, Array, int], tuple[bool, int, bool, bool]]:
        """Returns whether the action was legal, then `player`, `round_done` and `done`."""
        step = self.step

        @entry
        @named(self.name)
        def step_one(games: Array, options: Array, action: int) -> tuple[bool, int, bool, bool]:
            game = games[0]
            legal = state.is_legal(game, action)
            if legal:
                step(game, options[0], action)
            return legal, game.player, game.round_done != 0, game.phase == OVER

        return step_one

    @functools.cached_property
    def observe_all(self) -> Callable[[Array, Array, Array], None]:
        observe = self.observe

        @entry
        @named(self.name)
        def observe_all(games: Array, seats: Array, observation: Array) -> None:
            for i in range(len(games)):
                observe(games[i], seats[i], observation[i])

        return observe_all

    @functools.cached_property
    def observe_every_seat(self) -> Callable[[Array, Array], None]:
        observe = self.observe

        @entry
        @named(self.name)
        def observe_every_seat(games: Array, observations: Array) -> None:
            for i in range(len(games)):
                for seat in range(games[i].players):
                    observe(games[i], seat, observations[i, seat])

        return observe_every_seat

    @functools.cached_property
    def deal_chosen(self) -> Callable[[Array, Array], None]:
        """Deal the first round again, from a stock that the caller has laid."""
        start_round = self.start_round

        @entry
        @named(self.name)
        def deal_chosen(games: Array, options: Array) -> None:
            start_round(games[0], options[0])

        return deal_chosen

    @functools.cached_property
    def imagine_all(self) -> Callable[[Array, Array, Array, Array], int]:
        """Fill each game from one observation and its own seed. Returns a failed game's index."""
        read, list_unseen, update_legal = self.read, self.list_unseen, self.update_legal

        @entry
        @named(self.name)
        def imagine_all(games: Array, options: Array, observation: Array, seeds: Array) -> int:
            unseen = scratch(UNSEEN)
            for i in range(len(games)):
                game = games[i]
                game.seed, game.rng = seeds[i], derive(seeds[i], state.HIDDEN_STREAM)
                if not (
                    read(game, options[0], observation)
                    and list_unseen(game, options[0], unseen)
                    and hidden.deal_unseen(game, unseen)
                ):
                    return i
                update_legal(game)
            return ALL_GOOD

        return imagine_all


@entry
def first_illegal(num_actions: int, games: Array, actions: Array) -> int:
    for i in range(len(games)):
        game, action = games[i], actions[i]
        if action != WAIT and not (
            0 <= action < num_actions
            and (action == 0 if game.phase == OVER else state.is_legal(game, action))
        ):
            return i
    return ALL_GOOD


@entry
def random_actions(seed: int, games: Array, actions: Array) -> None:
    """`actions` comes in as the games' numbers, so that no choice depends on the slicing."""
    generator = scratch(RNG)
    for i in range(len(games)):
        generator.rng = seed ^ actions[i] << 32
        actions[i] = max(0, random_action(games[i], generator))


@entry
def mask_one(games: Array, mask: Array) -> None:
    write_mask(games[0], len(mask), mask)


@entry
def pay_one(games: Array, options: Array, reward: int, paid: Array) -> int:
    """Returns the bits of the seats with the best total."""
    pay(games[0], options[0], reward, paid)
    return winners(games[0], options[0])


@entry
def shuffle_one(games: Array, options: Array) -> None:
    state.shuffle_deck(games[0], options[0])


@entry
def derive_seeds(seed: int, seeds: Array) -> None:
    for i in range(len(seeds)):
        seeds[i] = derive(seed, i)


class Compiled(NamedTuple):
    """One set of rules, as the kernels take it."""

    engine: Engine
    options: NDArray[Any]  # one record of `engine.options`
    layout: ObservationLayout

    def new_states(self, count: int) -> NDArray[Any]:
        return np.zeros(count, self.engine.state)
