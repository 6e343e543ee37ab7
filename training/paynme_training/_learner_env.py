"""The environment as `paynme train`'s learner meets it."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from paynme_agents import Factory
from paynme_agents.gym_envs import Observer
from paynme_training._tables import Opponent, Tables
from paynme_training.settings import Settings
from paynme_training.vec_env import SharedVecEnv


class LearnerEnv(SharedVecEnv):
    """Each row is a match, and shows the network's inputs for whichever `seats` is to act in it.

    A step's `rewards` are those of one seat. The rollouts read `paid`, which has every seat's.
    """

    def __init__(self, settings: Settings, seed: int) -> None:
        self._rng, self.render_mode = np.random.default_rng(seed), None
        counts = settings._matches_by_rules()
        self._tables = [Tables(rules, n, settings.reward, self._rng) for rules, n in counts]
        self._networks = [settings._architecture.build(rules) for rules, _ in counts]
        self._splits = np.cumsum([count for _, count in counts])[:-1]
        self._scale = np.float32(settings._critic.scale)
        space = Observer(settings.rules, self._networks[0].solver or False).space()
        super().__init__(settings.num_envs, space, spaces.Discrete(settings.rules.num_actions))
        self.paid = np.zeros((self.num_envs, max(r.players for r, _ in counts)), np.float32)
        """(N, seats), scaled."""
        self.seconds = 0.0
        """Spent on the games, the opponents and the features."""
        self.teacher: Factory | None = None
        """It follows the learner from the next `reset` on."""
        self._moves = np.zeros(self.num_envs, np.int64)

    def set_opponents(self, opponents: Sequence[Opponent]) -> None:
        for tables in self._tables:
            tables.set_opponents(opponents)

    def refit(self) -> None:
        for tables in self._tables:
            tables.pay.refit(self._rng)

    @property
    def seats(self) -> NDArray[np.int64]:
        return np.concatenate([tables.step.player for tables in self._tables])

    def action_masks(self) -> NDArray[np.bool_]:
        return np.concatenate([tables.step.action_mask for tables in self._tables]).view(bool)

    def advice(self) -> NDArray[np.int64]:
        """What the teacher would play."""
        return np.concatenate([tables.advice() for tables in self._tables])

    def reset(self) -> NDArray[np.float32]:
        self._moves[:] = 0
        for tables in self._tables:
            tables.reset(self.teacher)
        return self._inputs()

    def _inputs(self) -> NDArray[np.float32]:
        pairs = zip(self._networks, self._tables, strict=True)
        parts = [network.inputs(tables.step.observation) for network, tables in pairs]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        """An info has `episode` alone, whose return is not scaled."""
        start = time.perf_counter()
        parts = zip(self._tables, np.split(self._actions, self._splits), strict=True)
        outcomes = [tables.play(actions) for tables, actions in parts]
        for outcome, paid in zip(outcomes, np.split(self.paid, self._splits), strict=True):
            paid[:, : outcome.rewards.shape[1]] = outcome.rewards * self._scale
        ended = np.concatenate([outcome.ended for outcome in outcomes])
        own = np.concatenate([outcome.own for outcome in outcomes])
        self._moves += 1
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        for game in np.flatnonzero(ended).tolist():
            infos[game] = {"episode": {"r": float(own[game]), "l": int(self._moves[game])}}
        self._moves[ended], inputs = 0, self._inputs()
        self.seconds += time.perf_counter() - start
        return inputs, own * self._scale, ended, infos
