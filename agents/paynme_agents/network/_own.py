"""A user's own torch module as a network. docs/own-network.md says what it must do."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._imports import imported
from paynme_agents.network._layers import Network, Predictor, Weights
from paynme_agents.network._torch_state import seeded, usual_torch
from paynme_env import BatchEnv, Rules
from paynme_env._kit.checks import require, shown
from paynme_env._kit.engine import compiled
from paynme_env.features import SolverFeatures

_TRIAL_ROWS = 3


def solver_features(wanted: Any, rules: Rules, lookahead: bool = False) -> SolverFeatures | None:
    """What `features=` asks for: none, the plain ones, or ones like a given `SolverFeatures`."""
    if isinstance(wanted, SolverFeatures):
        return SolverFeatures(rules, wanted.lookahead, version=wanted.version)
    if not isinstance(wanted, bool | np.bool_):
        raise ValueError(f"features must be True or False, or SolverFeatures, not {shown(wanted)}")
    return SolverFeatures(rules, lookahead) if wanted else None


def _unshaped(module: Any) -> list[str]:
    is_lazy = require("torch", "train").nn.parameter.is_lazy
    named = [*module.named_parameters(), *module.named_buffers()]
    return [name for name, tensor in named if is_lazy(tensor)]


class OwnNetwork(Network):
    def __init__(self, name: str, rules: Rules, lookahead: bool) -> None:
        self._name, self._rules, self._kind = name, rules, imported("network", name)
        torch = require("torch", "train")
        if not (isinstance(self._kind, type) and issubclass(self._kind, torch.nn.Module)):
            raise ValueError(
                f"network {name} must be a torch.nn.Module class, not {shown(self._kind)}"
            )
        with usual_torch(), seeded(0):
            module = self._new()
            wanted = getattr(module, "features", False)
            wanted = False if isinstance(wanted, torch.nn.Module) else wanted  # a layer's name
            self.solver = solver = solver_features(wanted, rules, lookahead)
            self.input_size = rules.observation_size if solver is None else solver.size
            self.features = "observation" if solver is None else solver.identity
            self._is_lazy = bool(_unshaped(module))
            self._try_out(module)
            self._shapes = {name: array.shape for name, array in self._state(module).items()}

    def module(self, seed: int = 0) -> Any:
        """A new one, on the processor. Its lazy layers have their shapes."""
        with usual_torch(), seeded(seed):
            module = self._new()
            if self._is_lazy:
                self._try_out(module)
            return module

    def _new(self) -> Any:
        torch = require("torch", "train")
        try:
            module = self._kind(self._rules).cpu()
        except Exception as error:
            raise self._failure("(rules)", error) from error
        for layer in module.modules():
            if isinstance(layer, torch.nn.Embedding | torch.nn.EmbeddingBag):
                layer.sparse = False  # Adam and the clipping take dense gradients only
        return module

    def _state(self, module: Any) -> dict[str, NDArray[Any]]:
        arrays = {}
        for name, tensor in module.state_dict().items():
            try:
                arrays[name] = tensor.numpy().copy()
            except (AttributeError, TypeError) as error:
                raise ValueError(
                    f"network {self._name}'s {name} is no tensor of a type that numpy has: {error}"
                ) from None
        return arrays

    def _failure(self, call: str, error: Exception) -> ValueError:
        return ValueError(f"network {self._name}{call} failed: {type(error).__name__}: {error}")

    def _try_out(self, module: Any) -> None:
        """A wrong network is refused before any work is done."""
        torch, step = require("torch", "train"), BatchEnv(self._rules, _TRIAL_ROWS).reset(0)
        given = (
            torch.from_numpy(self.inputs(step.observation)),
            torch.from_numpy(step.action_mask != 0),
        )
        try:
            with torch.no_grad():
                answer = module.eval()(*given)
        except Exception as error:
            raise self._failure(f".forward on {self.input_size} inputs", error) from error
        parts = answer if isinstance(answer, tuple | list) else [answer]
        found = [tuple(getattr(part, "shape", ())) for part in parts]
        wanted = [(_TRIAL_ROWS, self._rules.num_actions), (_TRIAL_ROWS,)]
        if found != wanted:
            raise ValueError(
                f"network {self._name} must return logits and values: for {_TRIAL_ROWS} rows, of "
                f"shapes {wanted[0]} and {wanted[1]}, not {' and '.join(map(str, found))}"
            )
        if unused := _unshaped(module):
            raise ValueError(
                f"network {self._name}'s {unused[0]} is lazy, and `forward` never gives it a shape"
            )
        if not any(weight.requires_grad for weight in module.parameters()):
            raise ValueError(f"network {self._name} has no parameters to train")

    def inputs(self, observation: ArrayLike) -> NDArray[np.float32]:
        if self.solver is not None:
            return self.solver(observation)
        return compiled(self._rules).layout.checked(observation).astype(np.float32)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return self._shapes

    def initial_weights(self, seed: int) -> dict[str, NDArray[Any]]:
        return self._state(self.module(seed))

    def predictor(self, weights: Weights) -> Predictor:
        torch, module = require("torch", "train"), self.module().eval()
        with usual_torch():
            module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

        def predict(inputs: Any, masks: Any) -> Any:
            with usual_torch(), torch.no_grad():
                logits, values = module(torch.from_numpy(inputs), torch.from_numpy(masks != 0))
            return logits.float().numpy(), values.float().numpy()

        return predict
