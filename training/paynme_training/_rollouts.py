"""A rollout in which the seats of each match take turns, and each has its own returns."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from stable_baselines3.common.buffers import BaseBuffer

from paynme_training._choices import Choices

_SURE = 0.98  # a decision made with more than this probability has little left to teach


def advantages_by_seat(
    values: NDArray[Any],
    seats: NDArray[Any],
    paid: NDArray[Any],
    ended: NDArray[Any],
    gamma: float,
    gae_lambda: float,
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """GAE, where a move's next state is the next decision of the same seat.

    `values` and `seats` are (steps + 1, N), `ended` (steps, N), and `paid` (steps, N, seats). Also
    marks the moves that have an advantage: a seat's last move has none while its outcome is open.
    """
    games = np.arange(values.shape[1])
    advantages, known = np.zeros(ended.shape, np.float32), np.zeros(ended.shape, bool)
    ahead = np.full(paid.shape[1:], np.nan, np.float32)  # each seat's λ-return from here on
    ahead[games, seats[-1]] = gamma * values[-1]
    for step in reversed(range(len(ended))):
        ahead[ended[step]] = paid[step, ended[step]]
        advantage = ahead[games, seats[step]] - values[step]
        known[step] = ~np.isnan(advantage)
        advantages[step] = np.where(known[step], advantage, 0)
        ahead[games, seats[step]] = gamma * (values[step] + gae_lambda * advantages[step])
    return advantages, known


class SeatRollouts(BaseBuffer):
    """The inputs and masks stay on the device. It offers what `MaskablePPO.train` reads."""

    def __init__(
        self,
        steps: int,
        observation_space: Any,
        action_space: Any,
        device: Any,
        *,
        gamma: float,
        gae_lambda: float,
        n_envs: int,
        seats: int,
        sure_share: float,
    ) -> None:
        super().__init__(steps, observation_space, action_space, device, n_envs)
        self._gamma, self._gae_lambda, self._sure_share = gamma, gae_lambda, sure_share
        shape = steps, n_envs
        self._inputs = torch.empty((*shape, *observation_space.shape), device=self.device)
        self._masks = torch.empty((*shape, action_space.n), dtype=torch.bool, device=self.device)
        self._actions = torch.empty(shape, dtype=torch.int64, device=self.device)
        self._log_probs = torch.empty(shape, device=self.device)
        self._values = torch.empty((steps + 1, n_envs), device=self.device)
        self._seats = np.empty((steps + 1, n_envs), np.int64)
        self._paid, self._ended = np.empty((*shape, seats), np.float32), np.empty(shape, bool)
        self._sureness = torch.empty(shape, device=self.device)

    def add_moves(
        self, inputs: Any, masks: Any, seats: Any, actions: Any, choices: Choices, values: Any
    ) -> None:
        at = self.pos
        self._inputs[at], self._masks[at], self._actions[at] = inputs, masks, actions
        self._log_probs[at] = choices.log_chance(actions)
        self._sureness[at] = choices.log_chances.amax(1).exp()
        self._values[at], self._seats[at] = values, seats

    def add_outcomes(self, paid: NDArray[Any], ended: NDArray[Any]) -> None:
        self._paid[self.pos], self._ended[self.pos] = paid, ended
        self.pos += 1

    def finish(self, seats: NDArray[Any], values: Any, keep_all: bool = False) -> None:
        """Takes the seats that are now to act, and their values."""
        self._values[-1], self._seats[-1], self.full = values, seats, True
        self.values = (every_value := self._values.cpu().numpy())[:-1]
        self.advantages, kept = advantages_by_seat(
            every_value, self._seats, self._paid, self._ended, self._gamma, self._gae_lambda
        )
        self.returns = self.values + self.advantages
        if not keep_all:
            open_question = self._sureness.cpu().numpy() <= _SURE
            kept &= open_question | (np.random.random(kept.shape) < self._sure_share)
        self.kept = np.flatnonzero(kept if kept.sum() > 1 else np.ones_like(kept))

    def get(self, batch_size: int | None = None) -> Iterator[MaskableRolloutBufferSamples]:
        """In even batches of about that size."""
        numbers = (self.to_torch(array) for array in (self.advantages, self.returns))
        columns = (
            self._inputs,
            self._actions,
            self._values[:-1],
            self._log_probs,
            *numbers,
            self._masks,
        )
        batches = max(1, len(self.kept) // (batch_size or len(self.kept)))
        for rows in self.to_torch(np.random.permutation(self.kept)).tensor_split(batches):
            parts = (column.flatten(0, 1).index_select(0, rows) for column in columns)
            yield MaskableRolloutBufferSamples(*parts)

    def _get_samples(self, batch_inds: Any, env: Any = None) -> Any:
        raise TypeError("a rollout is read in whole passes, by get()")
