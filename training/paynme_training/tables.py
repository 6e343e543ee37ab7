"""One worker's share of a run's matches, under all the run's rules."""

import time
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paynme_agents import AgentSpec, Factory
from paynme_agents.selfplay import SELF, SelfPlayEnv, SelfPlayStep
from paynme_training.settings import WIN, Settings


class Tables:
    """A `SelfPlayEnv` for each set of rules, joined row by row.

    A round's play changes no later deal. So under a reward that is paid each round, an episode is a
    round, which keeps the luck of later rounds out of the returns.
    """

    def __init__(self, settings: Settings, rank: int = 0, workers: int = 1) -> None:
        self.envs: list[SelfPlayEnv] = []
        episode, first = "match" if settings.reward == WIN else "round", 0
        for rules, count in settings._matches_by_rules():
            own = sum(match % workers == rank for match in range(first, first + count))
            first += count
            if own:
                network = settings._architecture.build(rules)
                shown = network.solver or False, network.history
                self.envs.append(SelfPlayEnv(rules, own, SELF, settings.reward, episode, *shown))
        self._ends = np.cumsum([env.num_envs for env in self.envs])
        self.num_envs = int(self._ends[-1])
        self.players = max(env.rules.players for env in self.envs)
        self.seconds = 0.0
        """Spent on the games, the opponents and the features."""
        self.episodes: deque[tuple[float, int]] = deque(maxlen=self.num_envs)
        """The return and the length of the last ones, for one seat of each match."""

    def set_opponent(self, opponents: Sequence[AgentSpec], shares: Sequence[float]) -> None:
        for env in self.envs:
            env.set_opponent(opponents, shares)

    def reset(self, rng: np.random.Generator, teacher: Factory | None = None) -> None:
        self.teacher, self._moves = teacher, np.zeros(self.num_envs, np.int64)
        self._show([env.reset(int(rng.integers(2**62)), teacher=teacher) for env in self.envs])

    def advice(self) -> NDArray[np.int64]:
        return np.concatenate([env.advice() for env in self.envs])

    def move(self, actions: NDArray[np.int64]) -> None:
        """Leaves the next `step`, and what one seat of each match was `paid`."""
        start, parts = time.perf_counter(), np.split(actions, self._ends[:-1])
        holds_first = np.concatenate([env.holds[:, 0] for env in self.envs])
        followed = np.where(holds_first, 0, self.step.seat)
        self._show([env.step(own) for env, own in zip(self.envs, parts, strict=True)])
        self.paid, ended = self.step.rewards[np.arange(self.num_envs), followed], self.step.ended
        self._moves += 1
        self.just_ended = list(
            zip(self.paid[ended].tolist(), self._moves[ended].tolist(), strict=True)
        )
        self.episodes.extend(self.just_ended)
        self._moves[ended] = 0
        self.seconds += time.perf_counter() - start

    def _show(self, steps: list[SelfPlayStep]) -> None:
        if len(steps) == 1:
            (self.step,) = steps
            return
        padded = [step._replace(rewards=_widened(step.rewards, self.players)) for step in steps]
        columns: Any = zip(*padded, strict=True)
        self.step = SelfPlayStep._make(
            None if parts[0] is None else np.concatenate(parts) for parts in columns
        )


def _widened(rewards: NDArray[np.float32], players: int) -> NDArray[np.float32]:
    return np.pad(rewards, [(0, 0), (0, players - rewards.shape[1])])
