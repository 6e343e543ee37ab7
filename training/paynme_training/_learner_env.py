"""The environment as `paynme train`'s learner meets it."""

import time
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from paynme_agents.network import Network
from paynme_agents.seating import Lineup, Opponents, Turn
from paynme_training.settings import Settings
from paynme_training.vec_env import SeatVecEnv

_MATCH_REWARD = "win"


class LearnerEnv(SeatVecEnv):
    """Shows the network's inputs, and scales the rewards.

    A round's play changes no later deal, so under a reward paid each round the learner is told
    that its episode ends with the round. That keeps the luck of later rounds out of its returns.
    """

    def __init__(self, settings: Settings, network: Network, opponent: Opponents) -> None:
        by_match = settings.reward == _MATCH_REWARD
        given = settings.rules, settings.num_envs, opponent, None, settings.reward, "raise"
        super().__init__(*given, episode="match" if by_match else "round")
        self.observation_space = spaces.Box(-np.inf, np.inf, (network.input_size,), np.float32)
        self._network = network
        self._scale = np.float32(1 if by_match else settings.reward_scale)
        self._no_infos: list[dict[str, Any]] = [{}] * self.num_envs
        self.seconds = 0.0
        """Spent on the games, the opponents and the features."""

    @property
    def turn(self) -> Turn:
        return self._seating.turn

    def reset(self, teacher: Lineup | None = None) -> NDArray[np.float32]:
        """Until the next reset, `teacher` follows the learner's seats."""
        self._returns[:] = 0
        return self._network.inputs(self._seating.reset(self._next_rng, teacher).observation)

    def advice(self) -> NDArray[np.int64]:
        """What the teacher would play."""
        return self._seating.advice()

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        """An info has `episode` alone, whose return is not scaled."""
        start = time.perf_counter()
        turn, infos = self._seating.step(self._actions), list(self._no_infos)
        self.matches_done = turn.done
        for game, episode in self._episodes(turn).items():
            infos[game] = {"episode": episode}
        inputs = self._network.inputs(self._seating.restart_finished().observation)
        self.seconds += time.perf_counter() - start
        return inputs, turn.reward * self._scale, turn.terminated, infos
