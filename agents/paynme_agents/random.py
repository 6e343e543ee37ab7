"""`random`: any legal action, all equally likely."""

import functools
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._core.scripted import EMPTY_MASK, check_masks, refusal
from paynme_agents.base import checked_mask
from paynme_env import Rules
from paynme_env._core.compiler.jit import Array, entry, named
from paynme_env._core.engine import ALL_GOOD, Engine, count_legal, random_action, read_mask
from paynme_env._core.generator import derive
from paynme_env._util.checks import seed_or_random
from paynme_env.rules import checked_rules, compiled


@functools.cache
def _loop(engine: Engine) -> Callable[..., tuple[int, int]]:
    num_actions = engine.num_actions

    @entry
    @named(engine.name)
    def pick(games: Array, allowed: Array, actions: Array) -> tuple[int, int]:
        """Returns a row that allows nothing, and the most actions that a row allows."""
        game, widest = games[0], 0
        game.rng = derive(game.rng, 0)
        for i in range(len(allowed)):
            read_mask(game, num_actions, allowed[i])
            actions[i], widest = random_action(game, game), max(widest, count_legal(game))
            if actions[i] < 0:
                return i, widest
        return ALL_GOOD, widest

    return pick


class RandomAgent:
    """Picks from the mask, and needs no true observation.

    It refuses a mask that allows nothing. It holds a mask to its observation only if it allows over
    half of all actions, as an inverted one or one of ones does. From another wrong mask it may pick
    an illegal action, which the game then refuses.
    """

    def __init__(self, rules: Rules, seed: int | None = 0) -> None:
        self.rules = checked_rules(rules)
        self._states = compiled(rules).new_states(1)
        self._states["rng"] = seed_or_random(seed)

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int64]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        allowed = checked_mask(self.rules, observation, action_mask)
        actions = np.empty(len(allowed), np.int64)
        states = self._states.copy()  # an unpickled array may be read-only
        bad, widest = _loop(compiled(self.rules).engine)(states, allowed, actions)
        if 2 * widest > self.rules.num_actions:
            self._check(observation, allowed)
        if bad != ALL_GOOD:
            raise refusal(self.rules, bad, EMPTY_MASK)
        self._states = states
        return actions

    def _check(self, observation: ArrayLike, allowed: NDArray[np.int8]) -> None:
        try:
            rows = compiled(self.rules).layout.unchecked(observation)
        except ValueError:
            return
        check_masks(self.rules, rows, allowed, needs_position=False)
