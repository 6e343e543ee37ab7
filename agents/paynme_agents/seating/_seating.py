"""Many matches, each with a learner in one seat and an opponent in the others.

The Gymnasium environments and the Stable-Baselines3 one are thin shells around this.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents.random import RandomAgent
from paynme_agents.registry import AgentSpec, resolve
from paynme_agents.seating._lineup import Lineup
from paynme_agents.seating._turn import Turn
from paynme_env import BatchEnv, Rules
from paynme_env._kit.checks import MAX_SEED, in_range, integer_array, shown
from paynme_env._kit.engine import WAIT

Opponents = AgentSpec | Sequence[AgentSpec]
_MOST_REDEALS = 1000


class Seating:
    def __init__(
        self, rules: Rules, num_envs: int, opponent: Opponents, reward: str, on_illegal: str
    ) -> None:
        if on_illegal not in ("random", "raise"):
            raise ValueError(f"on_illegal must be 'random' or 'raise', not {shown(on_illegal)}")
        self.env = BatchEnv(rules, num_envs, reward)
        self._on_illegal, self._warned = on_illegal, False
        self._rng = np.random.default_rng()
        self._lineup = Lineup(rules, num_envs, self._rng)
        self.set_opponent(opponent)
        self.seats = np.zeros(num_envs, np.int64)
        self._owed = np.zeros(num_envs, np.float32)
        self._turn: Turn | None = None

    def set_opponent(self, opponent: Opponents) -> None:
        """Applies to the matches that start later."""
        listed: list[Any] = list(opponent) if isinstance(opponent, list | tuple) else [opponent]
        if not listed:
            raise ValueError("opponent must name at least one agent")
        factories = [resolve(agent) for agent in listed]
        self._entries, self._factories = self._lineup.enter(factories), factories

    @property
    def turn(self) -> Turn:
        if self._turn is None:
            raise RuntimeError("call reset() first")
        return self._turn

    def reset(self, rng: np.random.Generator) -> Turn:
        """Start every match anew. The generator decides the deals, the seats and the opponents."""
        rules, count = self.env.rules, self.env.num_envs
        self._rng, self._lineup = rng, Lineup(rules, count, rng)
        self._entries = self._lineup.enter(self._factories)
        self._stand_in = RandomAgent(rules, int(rng.integers(MAX_SEED)))
        self._turn = None
        self.env.reset(rng.integers(MAX_SEED, size=count))
        return self._play(np.full(count, WAIT), np.ones(count, bool), np.zeros(count, bool))

    def step(self, actions: ArrayLike) -> Turn:
        """Play the learners' actions, then the opponents'. A finished match restarts instead."""
        turn, rules = self.turn, self.env.rules
        given = integer_array("actions", actions, (self.env.num_envs,))
        chosen = in_range("the action", np.where(turn.done, 0, given), 0, rules.num_actions - 1)
        illegal = turn.action_mask[np.arange(len(chosen)), chosen] == 0
        if self._on_illegal == "random" and illegal.any():
            if not self._warned:
                message = "an illegal action was replaced by a random one: use the action mask"
                warnings.warn(message, stacklevel=3)
                self._warned = True
            chosen[illegal] = self._stand_in.act(
                turn.observation[illegal], turn.action_mask[illegal]
            )
        return self._play(chosen, turn.done, illegal)

    def restart_finished(self) -> Turn:
        done = self.turn.done
        return self._play(np.where(done, 0, WAIT), done, np.zeros(len(done), bool))

    def _play(self, actions: NDArray[Any], fresh: NDArray[Any], illegal: NDArray[Any]) -> Turn:
        """`fresh` marks the matches that begin with these actions."""
        everyone, starting = np.arange(len(actions)), np.flatnonzero(fresh)
        acted, round_done = ~fresh & (actions != WAIT), np.zeros(len(actions), bool)
        redeals = np.zeros(len(actions), int)
        while True:
            step = self.env.step(actions)
            self._turn = None  # if an opponent fails now, there is no turn until a reset
            if len(starting):
                self.seats[starting] = self._rng.integers(
                    self.env.rules.players, size=len(starting)
                )
                self._owed[starting] = 0
                self._lineup.start(starting, self._entries)
            self._owed += step.rewards[everyone, self.seats]
            round_done |= step.round_done
            starting = np.flatnonzero(fresh & step.done)  # it ended before the learner acted
            others = np.flatnonzero((step.player != self.seats) & ~step.done)
            if not len(starting) and not len(others):
                break
            redeals[starting] += 1
            if redeals.max() > _MOST_REDEALS:
                raise RuntimeError("under these rules the learner never gets a turn")
            actions = np.full(len(actions), WAIT)
            actions[starting] = 0
            self._lineup.act(others, step, actions)

        observation, mask = step.observation, step.action_mask
        if step.done.any():
            observation = self.env.observe(self.seats)
            mask[step.done] = 1
        reward = np.where(acted, self._owed, np.float32(0))
        self._owed[acted] = 0
        self._turn = Turn(
            observation, mask, step.player, reward, round_done & acted, step.done, illegal
        )
        return self._turn
