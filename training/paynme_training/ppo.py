"""MaskablePPO for any network, with rollouts in which every seat learns."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.buffers import BaseBuffer
from torch.nn import functional

from paynme_agents._core.network import BuiltIn, Network, Operations, OwnNetwork

# A policy's distribution over the legal actions alone. Few are legal at once, of hundreds.


_FORBIDDEN = -60.0  # below the best logit: its chance is nil, but no denormal number, which is slow


class Choices:
    """Each row's legal actions lie side by side in `ids`, and its first one pads the rest."""

    def __init__(self, logits: torch.Tensor, masks: torch.Tensor) -> None:
        rows, actions = masks.nonzero(as_tuple=True)
        counts = torch.bincount(rows, minlength=len(masks))[:, None]
        columns = torch.arange(int(counts.max()), device=masks.device)
        self.real = columns < counts
        self.ids = actions[counts.cumsum(0) - counts + columns * self.real]
        legal = logits.gather(1, self.ids)
        floor = legal.detach().amax(1, keepdim=True) + _FORBIDDEN
        self.log_chances = torch.where(self.real, legal.maximum(floor), floor).log_softmax(1)

    def _at(self, columns: torch.Tensor) -> torch.Tensor:
        return self.ids.gather(1, columns[:, None])[:, 0]

    def best(self) -> torch.Tensor:
        return self._at(self.log_chances.argmax(1))

    def sample(self) -> torch.Tensor:
        return self._at(self.log_chances.exp().multinomial(1)[:, 0])

    def log_chance(self, actions: torch.Tensor) -> torch.Tensor:
        """Of one legal action in each row."""
        return (self.log_chances * ((self.ids == actions[:, None]) & self.real)).sum(1)

    def entropy(self) -> torch.Tensor:
        return -(self.log_chances.exp() * self.log_chances).sum(1)


# Adam, or Muon for the hidden matrices and Adam for the rest.


_NARROW = 16  # a matrix with a side below this is no hidden layer
_MOMENTUM, _ITERATIONS = 0.9, 5
_QUINTIC = 3.4445, -4.7750, 2.0315  # Keller Jordan's: they take a singular value to about 1


def _orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with all its singular values near 1, by Newton-Schulz iterations."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    first, third, fifth = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        square = matrix @ matrix.T
        matrix = first * matrix + (third * square + fifth * square @ square) @ matrix
    return matrix


class Muon(torch.optim.Optimizer):
    """Torch's own works in bfloat16, and takes a third of a run on a processor without that."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (own for own in group["params"] if own.grad is not None):
                if not (state := self.state[weight]):
                    state["momentum_buffer"] = torch.zeros_like(weight)
                mean = state["momentum_buffer"].lerp_(weight.grad, 1 - _MOMENTUM)
                like_adam = 0.2 * max(weight.shape) ** 0.5  # so that both take one learning rate
                ahead = weight.grad.lerp(mean, _MOMENTUM)
                weight.sub_(_orthogonalised(ahead), alpha=group["lr"] * like_adam)


def _adam(weights: list[torch.Tensor]) -> torch.optim.Optimizer:
    """The fused kernel reads each tensor's memory straight through, whatever its strides."""
    plain = all(weight.is_contiguous() and not weight.is_complex() for weight in weights)
    return torch.optim.Adam(weights, eps=1e-5, fused=plain)


class _Together(torch.optim.Optimizer):
    """Several optimisers as one. They share its groups and its state."""

    def __init__(self, *parts: torch.optim.Optimizer) -> None:
        super().__init__([group for part in parts for group in part.param_groups], {})
        self._parts = parts

    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for part, group in zip(self._parts, self.param_groups, strict=True):
            part.state, part.param_groups = self.state, [group]
            part.step()


def optimiser_for(name: str, weights: list[torch.Tensor]) -> torch.optim.Optimizer:
    """The trainer sets its learning rate."""
    hidden = {weight for weight in weights if weight.ndim == 2 and min(weight.shape) >= _NARROW}
    if name == "adam" or not 0 < len(hidden) < len(weights):
        return _adam(weights)
    muon = Muon([weight for weight in weights if weight in hidden], {"lr": 0.0})
    return _Together(muon, _adam([weight for weight in weights if weight not in hidden]))


# Any network as a policy for MaskablePPO.


_TORCH = Operations(
    functional.linear,
    torch.relu_,
    lambda parts: torch.cat(parts, -1),
    lambda values, columns: values.gather(-1, columns.long()),
    lambda values: (1 + values.abs()).log2().copysign(values),
)
Arrays = dict[str, NDArray[Any]]


def _as_array(tensor: torch.Tensor) -> NDArray[Any]:
    return tensor.detach().cpu().numpy().copy()


class _BuiltInModule(torch.nn.Module):
    """It is called as a user's own module is."""

    def __init__(self, network: BuiltIn) -> None:
        super().__init__()
        self._network = network
        for name, shape in network.shapes().items():
            self.register_parameter(name, torch.nn.Parameter(torch.zeros(shape)))
        for name, array in network.constants.items():
            self.register_buffer(name, torch.tensor(array), persistent=False)

    def forward(self, inputs: torch.Tensor, masks: torch.Tensor) -> Any:
        weights = dict(self.named_parameters()) | dict(self.named_buffers())
        return self._network.forward(_TORCH, weights, inputs)


class NetworkPolicy(MaskableActorCriticPolicy):
    def __init__(self, *spaces_and_schedule: Any, network: Network, optimiser: str) -> None:
        self._network, self._optimiser_name = network, optimiser
        super().__init__(*spaces_and_schedule)

    def _build(self, lr_schedule: Any) -> None:
        network: Any = self._network
        self.net = network.module() if isinstance(network, OwnNetwork) else _BuiltInModule(network)
        self.optimizer = optimiser_for(self._optimiser_name, list(self.parameters()))

    def masks_for(self, inputs: torch.Tensor, masks: Any) -> torch.Tensor:
        if masks is None:
            masks = torch.ones(len(inputs), self.action_space.n)  # type: ignore[attr-defined]
        return torch.as_tensor(masks, device=inputs.device).bool().reshape(len(inputs), -1)

    def rate(self, inputs: torch.Tensor, masks: torch.Tensor) -> tuple[Choices, torch.Tensor]:
        logits, values = self.net(inputs, masks)
        return Choices(logits.float(), masks), values.float()

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        choices, values = self.rate(obs, self.masks_for(obs, action_masks))
        actions = choices.best() if deterministic else choices.sample()
        return actions, values[:, None], choices.log_chance(actions)

    def evaluate_actions(self, obs: Any, actions: Any, action_masks: Any = None) -> Any:
        choices, values = self.rate(obs, self.masks_for(obs, action_masks))
        return values[:, None], choices.log_chance(actions), choices.entropy()

    def predict_values(self, obs: Any) -> Any:
        return self.net(obs, self.masks_for(obs, None))[1][:, None]

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: Any = None
    ) -> Any:
        return self.forward(observation, deterministic, action_masks)[0]

    def export_weights(self) -> Arrays:
        return {name: _as_array(weight) for name, weight in self.net.state_dict().items()}

    def import_weights(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self.net.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def export_optimiser(self) -> Arrays:
        return {
            f"{name}.{part}": _as_array(array)
            for name, weight in self.net.named_parameters()
            for part, array in self.optimizer.state.get(weight, {}).items()
        }

    def import_optimiser(self, arrays: Arrays) -> None:
        weights = dict(self.net.named_parameters())
        for key, array in arrays.items():
            name, _, part = key.rpartition(".")
            self.optimizer.state[weights[name]][part] = torch.tensor(array, device=self.device)


# A rollout in which the seats of each match take turns, and each has its own returns.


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


# MaskablePPO with its own collection of rollouts, so that every seat of the learner's learns.


_OWN_MOVES = 0.3  # the share of moves that a pupil makes itself, and so learns to recover from
_DOUBT = 0.02  # the weight spread over the other legal moves, so that PPO will still try them


class EverySeatPPO(MaskablePPO):
    """It takes a `LearnerEnv` and `SeatRollouts`. While the env has a teacher, it imitates that."""

    policy: Any
    rollout_buffer: Any
    env: Any

    def collect_rollouts(
        self,
        env: Any,
        callback: Any,
        rollout_buffer: Any,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """The local names are those that Stable-Baselines3's callbacks look for."""
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        env.refit()
        for n_steps in range(n_rollout_steps):  # noqa: B007
            obs_tensor, action_masks, choices, values = self._rate(env)
            if env.teacher is None:
                learnt = choices.sample()
                actions = learnt.cpu().numpy()
            else:
                taught, own = env.advice(), choices.best().cpu().numpy()
                learnt = torch.as_tensor(taught, device=self.device)
                actions = np.where(np.random.random(env.num_envs) < _OWN_MOVES, own, taught)
            rollout_buffer.add_moves(obs_tensor, action_masks, env.seats, learnt, choices, values)
            new_obs, rewards, dones, infos = env.step(actions)
            rollout_buffer.add_outcomes(env.paid, dones)
            self.num_timesteps += env.num_envs
            self._last_obs, self._last_episode_starts = new_obs, dones
            self._update_info_buffer([infos[game] for game in np.flatnonzero(dones)])
            callback.update_locals(locals())
            if not callback.on_step():
                return False
        rollout_buffer.finish(env.seats, self._rate(env)[-1], keep_all=env.teacher is not None)
        callback.on_rollout_end()
        return True

    def _rate(self, env: Any) -> tuple[Any, ...]:
        inputs = torch.as_tensor(self._last_obs, device=self.device)
        masks = self.policy.masks_for(inputs, env.action_masks())
        with torch.no_grad():
            choices, values = self.policy.rate(inputs, masks)
        if not (choices.log_chances.sum() + values.sum()).isfinite():
            raise ValueError(
                "the network gave numbers that are not finite: try a lower learning_rate"
            )
        return inputs, masks, choices, values

    def train(self) -> None:
        if self.env.teacher is None:
            super().train()
        else:
            self._imitate()

    def _imitate(self) -> None:
        """The critic learns too, or PPO's first updates would be noise."""
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        agreed = []
        for _ in range(self.n_epochs):
            for batch in self.rollout_buffer.get(self.batch_size):
                choices, values = self.policy.rate(batch.observations, batch.action_masks)
                agreeing = choices.log_chance(batch.actions)
                doubting = (choices.log_chances * choices.real).sum(1) / choices.real.sum(1)
                loss = (values - batch.returns) ** 2 - (1 - _DOUBT) * agreeing - _DOUBT * doubting
                self.policy.optimizer.zero_grad()
                loss.mean().backward()
                torch.nn.utils.clip_grad_norm_(self.policy.parameters(), 1.0)
                self.policy.optimizer.step()
                agreed.append((choices.best() == batch.actions).float().mean().item())
        self.logger.record("clone/agreement", np.mean(agreed))
