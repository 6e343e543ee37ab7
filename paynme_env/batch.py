"""Many matches, stepped by one compiled loop."""

import copy
import math
import weakref
from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from paynme_env._core import engine
from paynme_env._core.engine import reward_kind
from paynme_env._util.checks import (
    MAX_SEED,
    for_kernel,
    in_range,
    integer_array,
    seed_or_random,
    shown,
    whole_number,
)
from paynme_env._util.threads import Slices
from paynme_env.game import Game, IllegalActionError, imagine, refusal
from paynme_env.rules import Rules, checked_rules

# Large arrays to hand to a caller, without asking the system for fresh pages each step.


_KEPT = 2  # a loop `step = env.step(...)` holds one array while it is given the next
_SMALL = 2**20  # bytes; a fresh array of up to this size costs less than a loan


class _Loan:
    """The owner of a lent array's memory.

    NumPy keeps it alive for as long as any view, slice or memoryview of that array lives.
    """

    def __init__(self, memory: NDArray[Any]) -> None:
        self.memory = memory
        self.__array_interface__ = memory.__array_interface__


class Recycler:
    """Gives out arrays, and uses the memory of one again only when its loan has ended."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self._shape, self._dtype = shape, dtype
        self._is_small = math.prod(shape) * np.dtype(dtype).itemsize <= _SMALL
        self._lent: deque[tuple[weakref.ref[_Loan], NDArray[Any]]] = deque(maxlen=_KEPT)

    def take(self) -> NDArray[Any]:
        if self._is_small:
            return np.empty(self._shape, self._dtype)
        loan = _Loan(self._free_memory())
        self._lent.append((weakref.ref(loan), loan.memory))
        return np.asarray(loan)

    def _free_memory(self) -> NDArray[Any]:
        for index, (loan, memory) in enumerate(self._lent):
            if loan() is None:
                del self._lent[index]
                return memory
        return np.empty(self._shape, self._dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._shape, self._dtype)


MAX_ENVS, MAX_THREADS = 2**20, 256


class Step(NamedTuple):
    """What N games show after a step. The arrays are yours to keep or change.

    Attributes:
        observation: (N, size) int16, as each game's player sees it.
        action_mask: (N, actions) int8.
        player: (N,) int64, the seat to act.
        rewards: (N, players) float32, what this step paid each seat.
        scores: (N, players) int32, each seat's total.
        round_done: (N,) bool, whether this step ended a round.
        done: (N,) bool, whether the match is over.
        seed: (N,) int64. `Game(rules, seed)` deals the same match.
    """

    observation: NDArray[np.int16]
    action_mask: NDArray[np.int8]
    player: NDArray[np.int64]
    rewards: NDArray[np.float32]
    scores: NDArray[np.int32]
    round_done: NDArray[np.bool_]
    done: NDArray[np.bool_]
    seed: NDArray[np.int64]


class BatchEnv:
    """Many matches under the same rules, stepped together.

    A finished game shows its final position and allows action 0 alone, which restarts it on a
    seed derived from its own. A batch can be copied, pickled, and used after a fork. It serves
    one calling thread at a time.

    Args:
        num_envs: up to 1,048,576.
        reward: "margin", "points" or "win".
        threads: up to 256. They never change a result.
    """

    def __init__(
        self, rules: Rules, num_envs: int = 4096, reward: str = "margin", threads: int = 1
    ) -> None:
        self._rules = checked_rules(rules)
        self._num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self._reward = reward_kind(reward)
        self._slices = Slices(self._num_envs, whole_number("threads", threads, 1, MAX_THREADS))
        self._observations = Recycler((self._num_envs, rules.observation_size), np.int16)
        self._every_seat = Recycler(
            (self._num_envs, rules.players * rules.observation_size), np.int16
        )
        self._masks = Recycler((self._num_envs, rules.num_actions), np.int8)
        self._states: NDArray[Any] | None = None

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def num_envs(self) -> int:
        return self._num_envs

    def reset(
        self,
        seed: ArrayLike | None = None,
        games: Iterable[Game] | None = None,
        observation: ArrayLike | None = None,
    ) -> Step:
        """Start every game anew.

        `seed` is one seed for each game, or one number from which they are derived. With `games`,
        go on from copies of those. With `observation`, game i is
        `Game.from_observation(rules, observation, seeds[i])`.
        """
        if games is not None:
            if seed is not None or observation is not None:
                raise ValueError("reset takes `games` alone: they have their own seeds and cards")
            self._states = self._copies(games)
        elif observation is not None:
            self._states = imagine(self._rules, observation, self._seeds(seed))
        else:
            states = self._rules._compiled.new_states(self._num_envs)
            self._rules._compiled.engine.reset_all(
                states, self._rules._compiled.options, self._seeds(seed)
            )
            self._states = states
        return self._advance(np.full(self._num_envs, engine.WAIT, np.int64))

    def step(self, actions: ArrayLike) -> Step:
        """Play one action id in each game. -1 leaves a game as it is, and pays nothing.

        Raises:
            IllegalActionError: it names the game, and no game has moved.
        """
        states = self._started()
        given = integer_array("actions", actions, (self._num_envs,))
        chosen = for_kernel(np.minimum(given, MAX_SEED) if given.dtype == "u8" else given, np.int64)
        faults = self._slices.run(
            engine.first_illegal, (self._rules.num_actions,), (states, chosen)
        )
        for part, fault in zip(self._slices.parts, faults, strict=True):
            if fault != engine.ALL_GOOD:
                game = part.start + fault
                why = refusal(self._rules, states[game], int(given[game]))
                raise IllegalActionError(f"game {game}: {why}")
        return self._advance(chosen)

    def observe(self, seats: ArrayLike) -> NDArray[np.int16]:
        """What one seat of each game sees: (N,) -> (N, size)."""
        states = self._started()
        given = integer_array("seats", seats, (self._num_envs,))
        chosen = in_range("the seat", given, 0, self._rules.players - 1)
        observation = self._observations.take()
        self._slices.run(
            self._rules._compiled.engine.observe_all, (), (states, chosen, observation)
        )
        return observation

    def state(self) -> NDArray[np.int16]:
        """Every seat's observation, joined in the order of the seats: (N, players × size)."""
        states, joined = self._started(), self._every_seat.take()
        by_seat = joined.reshape(self._num_envs, self._rules.players, -1)
        self._slices.run(self._rules._compiled.engine.observe_every_seat, (), (states, by_seat))
        return joined

    def random_actions(self, rng: np.random.Generator) -> NDArray[np.int64]:
        """A uniformly random legal action for each game, picked on the environment's threads."""
        states = self._started()
        if not isinstance(rng, np.random.Generator):
            raise ValueError(f"rng must be a numpy Generator, not {shown(rng)}")
        actions = np.arange(self._num_envs, dtype=np.int64)
        self._slices.run(engine.random_actions, (int(rng.integers(MAX_SEED)),), (states, actions))
        return actions

    def game(self, index: int) -> Game:
        """An independent copy of one game."""
        index = whole_number("the game's index", index, 0, self._num_envs - 1)
        return Game._from_states(self._rules, self._started()[index : index + 1].copy())

    def __setstate__(self, stored: dict[str, Any]) -> None:
        """A copy never shares its games, nor keeps an array that Ray delivered read-only."""
        vars(self).update(stored, _states=copy.copy(stored["_states"]))

    def _started(self) -> NDArray[Any]:
        if self._states is None:
            raise RuntimeError("call reset() first")
        return self._states

    def _seeds(self, seed: Any) -> NDArray[np.int64]:
        if np.ndim(seed) > 0:
            return in_range(
                "the seed", integer_array("seeds", seed, (self._num_envs,)), 0, MAX_SEED
            )
        seeds = np.empty(self._num_envs, np.int64)
        engine.derive_seeds(seed_or_random(seed), seeds)
        return seeds

    def _copies(self, games: Iterable[Game]) -> NDArray[Any]:
        listed = list(games) if isinstance(games, Iterable) else [games]
        if len(listed) != self._num_envs:
            raise ValueError(f"reset needs {self._num_envs} games, not {len(listed)}")
        states = self._rules._compiled.new_states(self._num_envs)
        for index, game in enumerate(listed):
            if not isinstance(game, Game) or game.rules != self._rules:
                raise ValueError(f"game {index} must be a Game under this environment's rules")
            states[index] = game._states[0]
        return states

    def _advance(self, actions: NDArray[np.int64]) -> Step:
        count, players = self._num_envs, self._rules.players
        step = Step(
            self._observations.take(),
            self._masks.take(),
            np.empty(count, np.int64),
            np.empty((count, players), np.float32),
            np.empty((count, players), np.int32),
            np.empty(count, np.bool_),
            np.empty(count, np.bool_),
            np.empty(count, np.int64),
        )
        self._write(actions, step, in_place=False)
        return step

    def _write(self, actions: NDArray[np.int64], step: Step, in_place: bool) -> None:
        engine, options, _ = self._rules._compiled
        shared = options, self._reward, in_place
        self._slices.run(engine.step_all, shared, (self._states, actions, *step))


def step_in_place(env: BatchEnv, actions: NDArray[np.int64], last: Step) -> None:
    """Play actions that are known to be legal, and bring the last step's arrays up to date."""
    env._write(actions, last, in_place=True)


def states_of(env: BatchEnv) -> NDArray[Any]:
    """The games' own records, not copies."""
    return env._started()


def batch_at(game: Game) -> BatchEnv:
    """An environment that goes on from a copy of one game."""
    return batch_of(game.rules, game._states.copy())


def batch_of(rules: Rules, states: NDArray[Any]) -> BatchEnv:
    """An environment that goes on from these records."""
    env = BatchEnv(rules, len(states))
    env._states = states
    return env
