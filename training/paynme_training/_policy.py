"""Any network as a policy for MaskablePPO."""

from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch.nn import functional

from paynme_agents.network import BuiltIn, Network, Operations, OwnNetwork
from paynme_training._choices import Choices
from paynme_training._optimisers import optimiser_for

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
