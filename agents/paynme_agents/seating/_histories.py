"""The histories of the seats whose agents read them. Nothing is noted while none does."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents._asking import Narrator
from paynme_agents.context import Context
from paynme_env import BatchEnv, Step
from paynme_env._kit.engine import states_of


class Histories:
    def __init__(self, env: BatchEnv) -> None:
        self._env = env
        self._narrator: Narrator | None = None
        self.watched = np.zeros((env.num_envs, env.rules.players), bool)
        """The seats that are still to be told of their match's end."""
        self.in_use = False

    def begin(self, games: NDArray[Any], watched: NDArray[np.bool_]) -> None:
        """These matches are just dealt. `watched` is (games, players)."""
        if self._narrator is None and watched.any():
            self._narrator = Narrator(self._env.rules, self._env.num_envs)
        if self._narrator is not None:
            self._narrator.begin(states_of(self._env), games, watched)
            self.watched[games] = watched
            self.in_use = bool(self.watched.any())

    def step(self, actions: NDArray[Any]) -> Step:
        if self._narrator is not None and self.in_use:
            return self._narrator.step(self._env, actions)
        return self._env.step(actions)

    def context(self, games: NDArray[Any], seats: NDArray[Any], among: range) -> Context:
        """For an agent that plays in no other games than `among`, and so needs no other slots."""
        assert self._narrator is not None
        context, players = self._narrator.context(games, seats), self._env.rules.players
        context.slot, context.num_slots = context.slot - among.start * players, len(among) * players
        return context
