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
from paynme_agents.base import checked_mask
from paynme_env import Rules
from paynme_env._kit.checks import seed_or_random
from paynme_env._kit.engine import ALL_GOOD, Engine, compiled, masks, state
from paynme_env._kit.kernels import Array, entry, named
from paynme_env.rules import checked_rules


@functools.cache
def _loop(engine: Engine, policy: Policy) -> Callable[..., int]:
    read, num_actions = engine.read, engine.num_actions

    @entry
    @named(f"{engine.name}_{policy.__qualname__}")
    def act(
        games: Array, options: Array, settings: Array, rows: Array, allowed: Array, actions: Array
    ) -> int:
        game = games[0]
        for i in range(len(rows)):
            if not read(game, options[0], rows[i]):
                return i
            masks.read_mask(game, num_actions, allowed[i])
            if game.phase == state.OVER:
                actions[i] = 0
                continue
            actions[i] = policy(game, options[0], settings) if game.player == 0 else -1
            if not (0 <= actions[i] < num_actions and state.is_legal(game, actions[i])):
                return i
        return ALL_GOOD

    return act


class CompiledAgent:
    def __init__(
        self, rules: Rules, policy: Policy, settings: Sequence[float] = (), seed: int | None = 0
    ) -> None:
        self.rules = checked_rules(rules)
        self._policy, self._settings = policy, np.array(settings, np.float64)
        self._states = compiled(rules).new_states(1)
        self._states["rng"] = seed_or_random(seed)

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int64]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        rules = self.rules
        allowed = checked_mask(rules, observation, action_mask)
        rows, actions = (
            compiled(rules).layout.checked(observation),
            np.empty(len(allowed), np.int64),
        )
        states = self._states.copy()  # working space of this call's own, for concurrent callers
        loop = _loop(compiled(rules).engine, self._policy)
        bad = loop(states, compiled(rules).options, self._settings, rows, allowed, actions)
        if bad != ALL_GOOD:
            raise ValueError(
                f"row {bad} is not the observation and the mask of a player who is to act"
            )
        self._states = states
        return actions
