"""Our networks as a policy for MaskablePPO."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch.nn import functional

from paynme_agents._network import Network, Operations

_FORBIDDEN = -1e8
_LEAST_LOG_CHANCE = -30.0  # exp is many times slower where it underflows
_ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")
Arrays = dict[str, NDArray[Any]]


def _as_array(tensor: torch.Tensor) -> NDArray[Any]:
    return tensor.detach().cpu().numpy().copy()


class NetworkPolicy(MaskableActorCriticPolicy):
    """It masks and samples by itself: torch's distributions would cost as much as the network."""

    def __init__(self, *spaces_and_schedule: Any, network: Network) -> None:
        self._network = network
        super().__init__(*spaces_and_schedule)

    def _build(self, lr_schedule: Any) -> None:
        shapes = self._network.shapes().items()
        self.weights = torch.nn.ParameterDict({name: torch.zeros(shape) for name, shape in shapes})
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def rate(self, inputs: torch.Tensor, masks: Any = None) -> tuple[torch.Tensor, torch.Tensor]:
        """The log-probability of each action, and the value."""
        operations = Operations(
            functional.linear,
            torch.relu_,
            lambda parts: torch.cat(parts, -1),
            lambda values, slots: values.gather(1, slots.long()),
            lambda values: torch.as_tensor(values, device=inputs.device),
        )
        logits, values = self._network.forward(operations, self.weights, inputs)
        if masks is not None:
            logits = (
                logits + (1 - torch.as_tensor(masks, device=inputs.device).float()) * _FORBIDDEN
            )
        return logits.log_softmax(1), values

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        log_chances, values = self.rate(obs, action_masks)
        actions = log_chances.argmax(1, keepdim=True)
        if not deterministic:
            cumulative = log_chances.clamp(min=_LEAST_LOG_CHANCE).exp().cumsum(1)
            point = torch.rand_like(values) * cumulative[:, -1:]
            drawn = torch.searchsorted(cumulative, point, right=True)
            drawn = drawn.clamp(max=cumulative.shape[1] - 1)
            actions = torch.where(log_chances.gather(1, drawn) > _FORBIDDEN / 2, drawn, actions)
        return actions[:, 0], values, log_chances.gather(1, actions)[:, 0]

    def evaluate_actions(self, obs: Any, actions: Any, action_masks: Any = None) -> Any:
        log_chances, values = self.rate(obs, action_masks)
        floored = log_chances.clamp(min=_LEAST_LOG_CHANCE)
        entropy = -(floored.exp() * floored).sum(1)
        return values, log_chances.gather(1, actions[:, None])[:, 0], entropy

    def predict_values(self, obs: Any) -> Any:
        return self.rate(obs)[1]

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: Any = None
    ) -> Any:
        return self.forward(observation, deterministic, action_masks)[0]

    def export_weights(self) -> Arrays:
        return {name: _as_array(weight) for name, weight in self.weights.items()}

    def import_weights(self, weights: Mapping[str, NDArray[np.float32]]) -> None:
        self.weights.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def export_optimiser(self) -> Arrays:
        return {
            f"{name}.{part}": _as_array(self.optimizer.state[weight][part])
            for name, weight in self.weights.items()
            if weight in self.optimizer.state
            for part in _ADAM_STATE
        }

    def import_optimiser(self, arrays: Arrays) -> None:
        for name, weight in self.weights.items() if arrays else ():
            self.optimizer.state[weight] = {
                part: torch.tensor(arrays[f"{name}.{part}"], device=weight.device)
                for part in _ADAM_STATE
            }
