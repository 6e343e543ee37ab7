"""A user's own torch module as a network. docs/own-network.md says what it must do."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._imports import imported
from paynme_agents.network._layers import Network, Predictor, Weights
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


class OwnNetwork(Network):
    def __init__(self, name: str, rules: Rules, lookahead: bool) -> None:
        self._name, self._rules, self._kind = name, rules, imported("network", name)
        torch = require("torch", "train")
        if not (isinstance(self._kind, type) and issubclass(self._kind, torch.nn.Module)):
            raise ValueError(
                f"network {name} must be a torch.nn.Module class, not {shown(self._kind)}"
            )
        module = self.module()
        wanted = getattr(module, "features", False)
        wanted = False if isinstance(wanted, torch.nn.Module) else wanted  # a layer of that name
        self._features = features = solver_features(wanted, rules, lookahead)
        self.input_size = rules.observation_size if features is None else features.size
        self.features = "observation" if features is None else features.name
        self._shapes = {name: tuple(array.shape) for name, array in module.state_dict().items()}
        self._try_out(module)

    def module(self, seed: int = 0) -> Any:
        """A new one. It leaves torch's generator as it was."""
        torch = require("torch", "train")
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            try:
                return self._kind(self._rules)
            except Exception as error:
                raise self._failure("(rules)", error) from error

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
        if not any(weight.requires_grad for weight in module.parameters()):
            raise ValueError(f"network {self._name} has no parameters to train")

    def inputs(self, observation: ArrayLike) -> NDArray[np.float32]:
        if self._features is not None:
            return self._features(observation)
        return compiled(self._rules).layout.checked(observation).astype(np.float32)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return self._shapes

    def initial_weights(self, seed: int) -> dict[str, NDArray[Any]]:
        return {
            name: array.numpy().copy() for name, array in self.module(seed).state_dict().items()
        }

    def predictor(self, weights: Weights) -> Predictor:
        torch, module = require("torch", "train"), self.module().eval()
        module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

        def predict(inputs: Any, masks: Any) -> Any:
            with torch.no_grad():
                logits, values = module(torch.from_numpy(inputs), torch.from_numpy(masks != 0))
            return logits.float().numpy(), values.float().numpy()

        return predict
