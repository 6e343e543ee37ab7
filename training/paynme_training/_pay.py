"""What the learner is paid, and when its episode ends.

A round's play changes no later deal. So under a reward that is paid each round, the learner is told
that its episode ends with the round, which keeps the luck of later rounds out of its returns.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents.winning import WinModel
from paynme_env import BatchEnv, Step
from paynme_env._kit.engine import states_of
from paynme_training.settings import MATCH, WIN


class Pay:
    """One of the environment's own rewards."""

    def __init__(self, reward: str) -> None:
        self.env_reward, self._by_match = reward, reward == WIN

    def begin(self, games: NDArray[Any], env: BatchEnv) -> None:
        """These matches are just dealt."""

    def refit(self, rng: np.random.Generator) -> None:
        """A rollout begins."""

    def of(self, step: Step, env: BatchEnv) -> tuple[NDArray[Any], NDArray[Any]]:
        """The games whose episodes this step ended, and what each of their seats gets."""
        games = np.flatnonzero(step.round_done & (step.done | (not self._by_match)))
        return games, step.rewards[games]


class MatchPay(Pay):
    """Each round's change in the chance of winning the match."""

    def __init__(self, env_size: int, rules: Any) -> None:
        super().__init__("points")
        self._model = WinModel(rules)
        self._chances = np.zeros((env_size, rules.players))  # as each round began

    def begin(self, games: NDArray[Any], env: BatchEnv) -> None:
        self._chances[games] = 1 / env.rules.players

    def refit(self, rng: np.random.Generator) -> None:
        self._model.fit(rng)

    def of(self, step: Step, env: BatchEnv) -> tuple[NDArray[Any], NDArray[Any]]:
        games, states = self._model.add_ended(step, env), states_of(env)
        played, next_dealers = states["rounds_played"][games], states["dealer"][games]
        now = self._model.chances(env.rules.sign * step.scores[games], played, next_dealers)
        change, self._chances[games] = now - self._chances[games], now
        return games, change


def pay_for(reward: str, env_size: int, rules: Any) -> Pay:
    return MatchPay(env_size, rules) if reward == MATCH else Pay(reward)
