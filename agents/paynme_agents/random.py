"""`random`: any legal action, all equally likely."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._core.scripted import EMPTY_MASK, check_masks, refusal
from paynme_agents.base import checked_mask
from paynme_env import Rules
from paynme_env._core.compiler.jit import Array, entry, named
from paynme_env._core.engine import ALL_GOOD, Engine, random_action, read_mask
from paynme_env._core.generator import derive
from paynme_env._util.checks import seed_or_random
from paynme_env.rules import checked_rules, compiled


@functools.cache
def _loop(engine: Engine) -> Callable[..., int]:
    num_actions = engine.num_actions

    @entry
    @named(engine.name)
    def pick(games: Array, allowed: Array, actions: Array) -> int:
        game = games[0]
        game.rng = derive(game.rng, 0)
        for i in range(len(allowed)):
            read_mask(game, num_actions, allowed[i])
            actions[i] = random_action(game, game)
            if actions[i] < 0:
                return i
        return ALL_GOOD

    return pick


class RandomAgent:
    """Picks from the mask. It needs no true observation, but holds the mask to one that is."""

    def __init__(self, rules: Rules, seed: int | None = 0) -> None:
        self.rules = checked_rules(rules)
        self._states = compiled(rules).new_states(1)
        self._states["rng"] = seed_or_random(seed)

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int64]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        allowed = checked_mask(self.rules, observation, action_mask)
        try:
            rows = compiled(self.rules).layout.unchecked(observation)
        except ValueError:
            return self._pick(allowed)
        check_masks(self.rules, rows, allowed, needs_position=False)
        return self._pick(allowed)

    def _pick(self, allowed: NDArray[np.int8]) -> NDArray[np.int64]:
        """From the masks alone, for those who took them from the engine."""
        actions = np.empty(len(allowed), np.int64)
        states = self._states.copy()  # an unpickled array may be read-only
        bad = _loop(compiled(self.rules).engine)(states, allowed, actions)
        if bad != ALL_GOOD:
            raise refusal(self.rules, bad, EMPTY_MASK)
        self._states = states
        return actions
