"""Imitating another agent, on the positions that the learner's own play leads to."""

from typing import Any

import numpy as np
import torch

from paynme_agents import Factory
from paynme_agents.seating import Lineup
from paynme_training._learner_env import LearnerEnv
from paynme_training._policy import NetworkPolicy
from paynme_training.settings import Settings

_OWN_MOVES = 0.3  # the share of moves that the learner makes itself, and so learns to recover from
_DOUBT = 0.02  # the weight spread over the other legal moves, so that PPO will still try them


class Cloner:
    def __init__(
        self,
        settings: Settings,
        env: LearnerEnv,
        policy: NetworkPolicy,
        teachers: list[Factory],
        seed: int,
    ) -> None:
        self._settings, self._env, self._policy = settings, env, policy
        self._rng = np.random.default_rng(seed)
        self._teachers = Lineup(settings.rules, settings.num_envs, self._rng)
        self._factories = teachers
        self._inputs: Any = None

    def learn(self) -> float:
        """Play a rollout, with a gradient step at each move. Returns the share of agreed moves."""
        if self._inputs is None:
            self._entries = self._teachers.enter(self._factories)
            self._teachers.start(np.arange(self._env.num_envs), self._entries)
            self._inputs = self._tensor(self._env.reset(self._teachers))
        return float(np.mean([self._move() for _ in range(self._settings.rollout_steps)]))

    def _tensor(self, array: Any) -> torch.Tensor:
        return torch.as_tensor(array, device=self._policy.device)

    def _move(self) -> float:
        env, policy = self._env, self._policy
        taught = env.advice()
        rating = policy.rate(self._inputs, env.turn.action_mask)
        own = rating.moves.at(rating.log_chances.argmax(1).cpu().numpy())
        mixed = np.where(self._rng.random(env.num_envs) < _OWN_MOVES, own, taught)
        inputs, rewards, ended, _ = env.step(mixed)
        self._teachers.start(np.flatnonzero(env.matches_done), self._entries)
        self._inputs = self._tensor(inputs)

        with torch.no_grad():  # the critic learns too, or PPO's first updates would be noise
            later = policy.predict_values(self._inputs)[:, 0] * self._tensor(~ended)
        value_error = rating.values[:, 0] - self._tensor(rewards) - self._settings.gamma * later
        legal = self._tensor(~rating.moves.padding)
        agreeing, doubting = rating.of(taught), (rating.log_chances * legal).sum(1) / legal.sum(1)
        loss = (value_error**2 - (1 - _DOUBT) * agreeing - _DOUBT * doubting).mean()
        policy.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(policy.parameters(), 1.0)
        policy.optimizer.step()
        return float(np.mean(own == taught))
