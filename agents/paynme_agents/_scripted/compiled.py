"""Turns a policy kernel into a batched agent.

A *policy* is a kernel `policy(game, options, settings) -> action` for the player to act. It reads
that player's hand and the public fields only, so the same kernel serves in play-outs, on a whole
state, and in `act`, on the state that an observation gives. `settings` is an array of floats.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._profile import Policy
from paynme_agents._scripted.positions import FINISHED, TO_ACT, TOO_NARROW, reader, refusal
from paynme_agents.base import checked_mask
from paynme_env import Rules
from paynme_env._kit.checks import seed_or_random
from paynme_env._kit.engine import ALL_GOOD, Engine, compiled, state
from paynme_env._kit.kernels import Array, entry, named
from paynme_env.rules import checked_rules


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
