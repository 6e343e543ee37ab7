"""The environment as `paynme train`'s learner meets it."""

import time
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from paynme_agents.network import Network
from paynme_agents.seating import Opponents, Turn
from paynme_training.settings import Settings
from paynme_training.vec_env import SeatVecEnv

_MATCH_REWARD = "win"


class LearnerEnv(SeatVecEnv):
    """Shows the network's inputs, and scales the rewards.

    A round's play changes no later deal, so under a reward paid each round the learner is told
    that its episode ends with the round. That keeps the luck of later rounds out of its returns.
    """

    def __init__(self, settings: Settings, network: Network, opponent: Opponents) -> None:
        rules = settings.rules
        super().__init__(rules, settings.num_envs, opponent, None, settings.reward, "raise")
        self.observation_space = spaces.Box(-np.inf, np.inf, (network.input_size,), np.float32)
        self._network, self._by_match = network, settings.reward == _MATCH_REWARD
        self._scale = np.float32(1 if self._by_match else settings.reward_scale)
        self._no_infos: list[dict[str, Any]] = [{}] * self.num_envs
        self.seconds = 0.0
        """Spent on the games, the opponents and the features."""

    @property
    def turn(self) -> Turn:
        return self._seating.turn

    def reset(self) -> NDArray[np.float32]:
        return self._network.inputs(self._seating.reset(self._next_rng).observation)

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        start = time.perf_counter()
        turn = self._seating.step(self._actions)
        self.matches_done = turn.done
        after = self._seating.restart_finished() if turn.done.any() else turn
        inputs = self._network.inputs(after.observation)
        ended = turn.done if self._by_match else turn.done | turn.round_done
        self.seconds += time.perf_counter() - start
        return inputs, turn.reward * self._scale, ended, self._no_infos
