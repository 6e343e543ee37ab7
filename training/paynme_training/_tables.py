"""Many matches under one set of rules, with the learner in one seat of each or in all."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_agents import Factory
from paynme_agents.seating import Histories, Lineup
from paynme_env import BatchEnv, Rules
from paynme_env._kit.checks import MAX_SEED
from paynme_env._kit.engine import WAIT
from paynme_training._pay import pay_for

_RESTART = 0  # the action that deals a finished game of a `BatchEnv` again


class Opponent(NamedTuple):
    factory: Factory | None  # None: the learner itself holds every seat
    share: float  # of the matches


class Outcome(NamedTuple):
    """What followed the learner's moves, up to its next ones."""

    ended: NDArray[np.bool_]  # (N,): the episode is over, for every seat at once
    rewards: NDArray[np.float32]  # (N, players): paid only then
    own: NDArray[np.float32]  # (N,): that of one seat of the learner's, drawn for each match


class Tables:
    """After `reset` and after each `play`, a seat of the learner's is to act in every match."""

    def __init__(self, rules: Rules, count: int, reward: str, rng: np.random.Generator) -> None:
        self.rules, self.count, self._rng = rules, count, rng
        self.pay = pay_for(reward, count, rules)
        self._env = BatchEnv(rules, count, self.pay.env_reward)
        self._histories, self._lineup = Histories(self._env), Lineup(rules, count, rng)
        self._teacher, self._teachers = Lineup(rules, count, rng), list[int]()
        self._own_seat = np.zeros(count, np.int64)
        self._learns = np.zeros((count, rules.players), bool)

    def set_opponents(self, opponents: Sequence[Opponent]) -> None:
        """Applies to the matches that start later."""
        entries = iter(self._lineup.enter([own for own, _ in opponents if own is not None]))
        self._entries = [None if own is None else next(entries) for own, _ in opponents]
        shares = np.array([share for _, share in opponents])
        self._shares = shares / shares.sum()

    def reset(self, teacher: Factory | None = None) -> None:
        """Until the next reset, `teacher` follows the learner's seats, and gives `advice`."""
        everyone = np.ones(self.count, bool)
        self._finish(everyone)
        self._teachers = self._teacher.enter([] if teacher is None else [teacher])
        self._env.reset(int(self._rng.integers(MAX_SEED)))
        self._play(np.full(self.count, WAIT), everyone)

    def advice(self) -> NDArray[np.int64]:
        actions = np.empty(self.count, np.int64)
        self._teacher.act(np.arange(self.count), self.step, actions, self._histories)
        return actions

    def play(self, actions: NDArray[np.int64]) -> Outcome:
        return self._play(actions, np.zeros(self.count, bool))

    def _play(self, actions: NDArray[np.int64], dealt: NDArray[np.bool_]) -> Outcome:
        """`dealt` marks the matches that begin with these actions."""
        everyone, own_seat = np.arange(self.count), self._own_seat.copy()
        ended = np.zeros(self.count, bool)
        rewards = np.zeros((self.count, self.rules.players), np.float32)
        while True:
            self.step = step = self._histories.step(actions)
            if dealt.any():
                self._begin(np.flatnonzero(dealt))
            if step.round_done.any():
                games, paid = self.pay.of(step, self._env)
                first = ~ended[games]  # in any further episode the learner made no move
                rewards[games[first]], ended[games] = paid[first], True
            self._finish(step.done)
            dealt, others = step.done, ~step.done & ~self._learns[everyone, step.player]
            if not (dealt.any() or others.any()):
                return Outcome(ended, rewards, rewards[everyone, own_seat])
            actions = np.where(dealt, _RESTART, WAIT)
            self._lineup.act(np.flatnonzero(others), step, actions, self._histories)

    def _begin(self, games: NDArray[Any]) -> None:
        seats, reads = np.arange(self.rules.players), np.zeros(len(games), bool)
        self._own_seat[games] = self._rng.choice(seats, len(games))
        self._learns[games] = self._own_seat[games, None] == seats
        drawn = self._rng.choice(len(self._entries), len(games), p=self._shares)
        for index in np.unique(drawn).tolist():
            chosen, entry = drawn == index, self._entries[index]
            if entry is None:
                self._learns[games[chosen]] = True
            else:
                self._lineup.start(games[chosen], [entry])
                reads[chosen] = entry in self._lineup.readers
        if self._teachers:
            self._teacher.start(games, self._teachers)
        taught = not self._teacher.readers.isdisjoint(self._teachers)
        self._histories.begin(games, np.where(self._learns[games], taught, reads[:, None]))
        self.pay.begin(games, self._env)

    def _finish(self, games: NDArray[np.bool_]) -> None:
        """Tell the agents that read these matches that they are over."""
        histories = self._histories
        if histories.in_use and (seats := histories.watched & games[:, None]).any():
            histories.watched[games] = False
            for lineup, own in ((self._lineup, ~self._learns), (self._teacher, self._learns)):
                rows, columns = np.nonzero(seats & own)
                lineup.finish(rows, columns, histories)
