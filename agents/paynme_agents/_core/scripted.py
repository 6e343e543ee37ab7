"""Turns a policy kernel into a batched agent.

A *policy* is a kernel `policy(game, options, settings) -> action` for the player to act. It reads
that player's hand and the public fields only, so the same kernel serves in play-outs, on a whole
state, and in `act`, on the state that an observation gives. `settings` is an array of floats.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._core.profile import Policy
from paynme_agents.base import checked_mask
from paynme_env._core import state
from paynme_env._core.compiler.jit import Array, Record, entry, inline, named
from paynme_env._core.engine import ALL_GOOD, Engine, count_legal, narrow_to, read_mask
from paynme_env._core.state import OVER
from paynme_env._core.view import is_within
from paynme_env._util.checks import seed_or_random
from paynme_env.rules import Rules, checked_rules, compiled

# No mask is trusted: the observation says what is legal.
# What reading a row finds. From 0 up, it is an action that the mask allows and the rules do not.
TO_ACT, FINISHED, NO_POSITION, EMPTY_MASK, TOO_NARROW = range(-5, 0)


@functools.cache
def reader(engine: Engine) -> Callable[[Record, Record, Array, Array, Array], int]:
    """The kernel that fills a state from one row, with the legal actions that its mask allows."""
    read, num_actions = engine.read, engine.num_actions
    check_legal = engine.check_legal or engine.update_legal

    @inline
    @named(engine.name)
    def read_position(game: Record, options: Record, bounds: Array, row: Array, mask: Array) -> int:
        if not (is_within(row, bounds) and read(game, options, row)):
            return NO_POSITION
        if game.phase == OVER:
            return FINISHED
        if game.player != 0:
            return NO_POSITION
        read_mask(game, num_actions, mask)
        check_legal(game)
        illegal = narrow_to(game, num_actions, mask)
        if illegal >= 0:
            return illegal
        return TO_ACT if count_legal(game) else EMPTY_MASK

    return read_position


@functools.cache
def _checking_loop(engine: Engine) -> Callable[..., tuple[int, int]]:
    read_position = reader(engine)

    @entry
    @named(engine.name)
    def check(
        games: Array,
        options: Array,
        bounds: Array,
        rows: Array,
        allowed: Array,
        needs_position: bool,
    ) -> tuple[int, int]:
        for i in range(len(rows)):
            found = read_position(games[0], options[0], bounds, rows[i], allowed[i])
            if found > FINISHED and (needs_position or found != NO_POSITION):
                return i, found
        return ALL_GOOD, TO_ACT

    return check


def refusal(rules: Rules, row: int, found: int) -> ValueError:
    causes = {
        NO_POSITION: f"row {row} is not the observation of a player who is to act",
        EMPTY_MASK: f"the mask in row {row} allows no action",
        TOO_NARROW: f"the mask in row {row} forbids the legal move that this agent would make, "
        "and its script has no next choice",
    }
    if found in causes:
        return ValueError(causes[found])
    return ValueError(
        f"the mask in row {row} allows `{rules.action_name(found)}`, which is not legal in that "
        "row's observation"
    )


def check_masks(
    rules: Rules, rows: NDArray[np.int16], allowed: NDArray[np.int8], needs_position: bool = True
) -> None:
    """Raise unless each mask allows some of its observation's legal actions, and no other."""
    engine, options, layout = own = compiled(rules)
    row, found = _checking_loop(engine)(
        own.new_states(1), options, layout.bounds, rows, allowed, needs_position
    )
    if row != ALL_GOOD:
        raise refusal(rules, row, found)


@functools.cache
def _loop(engine: Engine, policy: Policy) -> Callable[..., tuple[int, int]]:
    read_position, num_actions = reader(engine), engine.num_actions

    @entry
    @named(f"{engine.name}_{policy.__qualname__}")
    def act(
        games: Array,
        options: Array,
        settings: Array,
        bounds: Array,
        rows: Array,
        allowed: Array,
        actions: Array,
    ) -> tuple[int, int]:
        game = games[0]
        for i in range(len(rows)):
            found = read_position(game, options[0], bounds, rows[i], allowed[i])
            if found == FINISHED:
                actions[i] = 0
                continue
            if found != TO_ACT:
                return i, found
            actions[i] = policy(game, options[0], settings)
            if not (0 <= actions[i] < num_actions and state.is_legal(game, actions[i])):
                return i, TOO_NARROW
        return ALL_GOOD, TO_ACT

    return act


class CompiledAgent:
    _rows_at_once = 2**20  # in one call of the kernel, between which Ctrl-C is heard

    def __init__(
        self, rules: Rules, policy: Policy, settings: Sequence[float] = (), seed: int | None = 0
    ) -> None:
        self.rules = checked_rules(rules)
        self._policy, self._settings = policy, np.array(settings, np.float64)
        self._states = compiled(rules).new_states(1)
        self._states["rng"] = seed_or_random(seed)

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int64]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        engine, options, layout = compiled(self.rules)
        allowed = checked_mask(self.rules, observation, action_mask)
        rows, actions = layout.unchecked(observation), np.empty(len(allowed), np.int64)
        states = self._states.copy()  # working space of this call's own, for concurrent callers
        loop = _loop(engine, self._policy)
        for first in range(0, len(rows), self._rows_at_once):
            part = slice(first, first + self._rows_at_once)
            row, found = loop(
                states,
                options,
                self._settings,
                layout.bounds,
                rows[part],
                allowed[part],
                actions[part],
            )
            if row != ALL_GOOD:
                layout.checked(rows)  # it names a field that is out of bounds
                raise refusal(self.rules, first + row, found)
        self._states = states
        return actions
