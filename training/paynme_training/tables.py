"""One worker's share of a run's matches, under all the run's rules."""

import functools
import itertools
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from paynme_agents import AgentSpec, Factory
from paynme_agents.selfplay import SELF, SelfPlayEnv, SelfPlayStep
from paynme_training.settings import WIN, Settings


class Tables:
    """A `SelfPlayEnv` for each set of rules, or more to keep `threads` busy, joined row by row.

    A round's play changes no later deal. So under a reward that is paid each round, an episode is a
    round, which keeps the luck of later rounds out of the returns.
    """

    def __init__(
        self, settings: Settings, rank: int = 0, workers: int = 1, threads: int = 1
    ) -> None:
        self.envs: list[SelfPlayEnv] = []
        self._parts: list[tuple[int, int]] = []  # each one's number, of how many under its rules
        episode, first = "match" if settings.reward == WIN else "round", 0
        for rules, count in settings._matches_by_rules():
            own = sum(match % workers == rank for match in range(first, first + count))
            first += count
            network = settings._architecture.build(rules)
            how = SELF, settings.reward, episode, network.solver or False, network.history
            parts = min(own, math.ceil(threads * count / settings.num_envs))
            self.envs += [SelfPlayEnv(rules, (own + part) // parts, *how) for part in range(parts)]
            self._parts += [(part, parts) for part in range(parts)]
        edges = [0, *itertools.accumulate(env.num_envs for env in self.envs)]
        self._rows = [slice(*pair) for pair in itertools.pairwise(edges)]
        self.num_envs = edges[-1]
        self._map: Any = map if threads == 1 else ThreadPoolExecutor(threads).map
        self._empty = functools.partial(  # a GPU reads pinned memory several times faster
            torch.empty,
            (self.num_envs, network.input_size),
            dtype=torch.int16 if network.solver is None else torch.float32,
            pin_memory=settings.device.startswith("cuda"),
        )
        self.players = max(env.rules.players for env in self.envs)
        self.seconds = 0.0
        """Spent on the games, the opponents and the features."""
        self.episodes: deque[tuple[float, int]] = deque(maxlen=self.num_envs)
        """The return and the length of the last ones, for one seat of each match."""

    def set_opponent(self, opponents: Sequence[AgentSpec], shares: Sequence[float]) -> None:
        """Those under one set of rules divide the other agents, as asking each costs a call."""
        of_others = np.where([opponent == SELF for opponent in opponents], 0, shares)
        edges = np.cumsum([0, *of_others])
        for env, (part, parts) in zip(self.envs, self._parts, strict=True):
            met = np.diff(np.clip(parts * edges, part * edges[-1], (part + 1) * edges[-1]))
            env.set_opponent(opponents, np.where(of_others, met, shares).tolist())

    def reset(self, rng: np.random.Generator, teacher: Factory | None = None) -> None:
        self.teacher, self._moves = teacher, np.zeros(self.num_envs, np.int64)
        seeds = [int(rng.integers(2**62)) for _ in self.envs]
        self._show(functools.partial(SelfPlayEnv.reset, teacher=teacher), seeds)

    def advice(self) -> NDArray[np.int64]:
        return np.concatenate([*self._map(SelfPlayEnv.advice, self.envs)])

    def move(self, actions: NDArray[np.int64]) -> None:
        """Leaves the next `step`, and what one seat of each match was `paid`."""
        start = time.perf_counter()
        holds_first = np.concatenate([env.holds[:, 0] for env in self.envs])
        followed = np.where(holds_first, 0, self.step.seat)
        self._show(SelfPlayEnv.step, [actions[rows] for rows in self._rows])
        self.paid, ended = self.step.rewards[np.arange(self.num_envs), followed], self.step.ended
        self._moves += 1
        self.just_ended = list(
            zip(self.paid[ended].tolist(), self._moves[ended].tolist(), strict=True)
        )
        self.episodes.extend(self.just_ended)
        self._moves[ended] = 0
        self.seconds += time.perf_counter() - start

    def _show(self, play: Callable[[SelfPlayEnv, Any], SelfPlayStep], given: list[Any]) -> None:
        """Call `play` with each environment and what it is given, and join the steps."""
        if len(self.envs) == 1:
            self.step = play(self.envs[0], given[0])
            return
        observation = self._empty().numpy()

        def but_the_observation(env: SelfPlayEnv, own: Any, rows: slice) -> tuple[Any, ...]:
            step = play(env, own)
            observation[rows] = step.observation  # it is large, so each thread copies its own
            rewards = np.pad(step.rewards, [(0, 0), (0, self.players - env.rules.players)])
            return step._replace(rewards=rewards)[1:]

        columns = zip(*self._map(but_the_observation, self.envs, given, self._rows), strict=True)
        joined: Any = (None if parts[0] is None else np.concatenate(parts) for parts in columns)
        self.step = SelfPlayStep(observation, *joined)
