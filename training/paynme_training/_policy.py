"""Our networks as a policy for MaskablePPO."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch.nn import functional

from paynme_agents.network import Moves, Network, Operations

_FORBIDDEN = -1e8
_ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")
Arrays = dict[str, NDArray[Any]]


def _as_array(tensor: torch.Tensor) -> NDArray[Any]:
    return tensor.detach().cpu().numpy().copy()


class Rating(NamedTuple):
    moves: Moves
    log_chances: torch.Tensor  # laid out as `moves.table`
    values: torch.Tensor

    def of(self, actions: NDArray[Any]) -> torch.Tensor:
        """The log-probability of one legal action in each row."""
        columns = (self.moves.actions[self.moves.table] == actions[:, None]).argmax(1)
        index = torch.as_tensor(columns[:, None], device=self.values.device)
        return self.log_chances.gather(1, index)[:, 0]


class NetworkPolicy(MaskableActorCriticPolicy):
    """It rates the legal moves only: a distribution over all ids would cost as much again."""

    def __init__(self, *spaces_and_schedule: Any, network: Network) -> None:
        self._network = network
        super().__init__(*spaces_and_schedule)

    def _build(self, lr_schedule: Any) -> None:
        shapes = self._network.shapes().items()
        self.weights = torch.nn.ParameterDict({name: torch.zeros(shape) for name, shape in shapes})
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def rate(self, inputs: torch.Tensor, masks: Any) -> Rating:
        def to_device(array: NDArray[Any]) -> torch.Tensor:
            return torch.as_tensor(array, device=inputs.device)

        def add_up(values: torch.Tensor, index: NDArray[Any], size: int) -> torch.Tensor:
            return values.new_zeros(size, *values.shape[1:]).index_add_(0, to_device(index), values)

        operations = Operations(
            functional.linear,
            torch.relu_,
            lambda parts: torch.cat(parts, 1),
            lambda values, index: values.index_select(0, to_device(index)),
            add_up,
            lambda values: values.cpu().numpy(),
            to_device,
        )
        moves = Moves(masks.cpu() if isinstance(masks, torch.Tensor) else masks)
        logits, values = self._network.forward(operations, self.weights, inputs, moves)
        table = operations.take(logits, moves.table.ravel()).reshape(moves.table.shape)
        log_chances = table.masked_fill(to_device(moves.padding), _FORBIDDEN).log_softmax(1)
        return Rating(moves, log_chances, values)

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> Any:
        moves, log_chances, values = self.rate(obs, action_masks)
        best = log_chances.argmax(1) if deterministic else log_chances.exp().multinomial(1)[:, 0]
        actions = torch.as_tensor(moves.at(best.cpu().numpy()), device=obs.device)
        return actions, values, log_chances.gather(1, best[:, None])[:, 0]

    def evaluate_actions(self, obs: Any, actions: Any, action_masks: Any = None) -> Any:
        rating = self.rate(obs, action_masks)
        entropy = -(rating.log_chances.exp() * rating.log_chances).sum(1)
        return rating.values, rating.of(actions.cpu().numpy()), entropy

    def predict_values(self, obs: Any) -> Any:
        return self.rate(obs, np.ones((len(obs), 1))).values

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
