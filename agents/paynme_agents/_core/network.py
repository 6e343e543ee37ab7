"""The trained agents' networks, for numpy and for torch, and which one some weights belong to."""

import abc
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._core.torch_state import seeded, usual_torch
from paynme_env import BatchEnv, Rules
from paynme_env._util.checks import flag, shown, whole_number
from paynme_env._util.imports import imported, is_import_path, require
from paynme_env.features import NEWEST, SolverFeatures
from paynme_env.rules import compiled

# What numpy and torch spell differently.


class Operations(NamedTuple):
    """Each works along the last axis."""

    linear: Callable[[Any, Any, Any], Any]  # (..., in) inputs, (out, in) weight, bias
    relu: Callable[[Any], Any]  # may work in place
    join: Callable[[list[Any]], Any]  # side by side
    pick: Callable[[Any, Any], Any]  # of each row, the columns that a row of floats names
    shrink: Callable[[Any], Any]  # log2(1 + |x|), with the sign of x


def _linear(inputs: Any, weight: Any, bias: Any) -> Any:
    outputs = inputs.reshape(-1, inputs.shape[-1]) @ weight.T
    outputs += bias
    return outputs.reshape(*inputs.shape[:-1], len(bias))


NUMPY = Operations(
    _linear,
    lambda values: np.maximum(values, 0, out=values),
    lambda parts: np.concatenate(parts, -1),
    lambda values, columns: np.take_along_axis(values, columns.astype(np.intp), -1),
    lambda values: np.copysign(np.log2(1 + np.abs(values)), values),
)


# The built-in networks, written once for numpy and for torch, on dense arrays.
#
# `cards` applies one small network to every card in the hand, pools the results into a summary of
# the position, and then scores each card again in the light of that summary. An action's logit is a
# term for its verb plus that verb's score of each card that it names, so a meld is scored from its
# cards. `mlp` is the plain baseline: two layers over the raw observation.


Weights = Mapping[str, Any]
Predictor = Callable[[NDArray[np.float32], NDArray[Any]], tuple[NDArray[Any], NDArray[Any]]]
"""From inputs and masks to (N, actions) logits and (N,) values."""


class Network(abc.ABC):
    input_size: int
    features: str  # names what `inputs` gives
    solver: SolverFeatures | None = None  # if that is not the observation itself

    @abc.abstractmethod
    def inputs(self, observation: ArrayLike) -> NDArray[np.float32]: ...

    @abc.abstractmethod
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the weights, by name."""

    @abc.abstractmethod
    def initial_weights(self, seed: int) -> dict[str, NDArray[Any]]: ...

    @abc.abstractmethod
    def predictor(self, weights: Weights) -> Predictor: ...

    def fits(self, weights: Weights) -> bool:
        return self.shapes() == {name: array.shape for name, array in weights.items()}


class BuiltIn(Network):
    layers: dict[str, tuple[int, int]]  # each layer's outputs and inputs
    constants: dict[str, NDArray[np.float32]]  # `forward` gets these among the weights

    @abc.abstractmethod
    def forward(self, ops: Operations, weights: Weights, inputs: Any) -> tuple[Any, Any]: ...

    def shapes(self) -> dict[str, tuple[int, ...]]:
        matrices = {f"{name}_weight": shape for name, shape in self.layers.items()}
        return matrices | {f"{name}_bias": shape[:1] for name, shape in self.layers.items()}

    def initial_weights(self, seed: int) -> dict[str, NDArray[np.float32]]:
        """Layers that give logits start small, so that every action gets tried."""
        rng, weights = np.random.default_rng(seed), {}
        for name, shape in self.shapes().items():
            scale = 0 if len(shape) == 1 else (0.01 if "score" in name else 1) / math.sqrt(shape[1])
            weights[name] = (scale * rng.standard_normal(shape)).astype(np.float32)
        return weights

    def widened(self, weights: Weights) -> dict[str, NDArray[np.float32]]:
        """Weights for earlier features, playing as they did: newer ones come last, and get 0."""
        return {
            name: np.pad(
                weights[name], [(0, a - b) for a, b in zip(shape, weights[name].shape, strict=True)]
            )
            for name, shape in self.shapes().items()
        }

    def predictor(self, weights: Weights) -> Predictor:
        return lambda inputs, _: self.forward(NUMPY, {**weights, **self.constants}, inputs)

    @staticmethod
    def _layer(ops: Operations, weights: Weights) -> Callable[[str, Any], Any]:
        return lambda name, x: ops.linear(x, weights[f"{name}_weight"], weights[f"{name}_bias"])


class PlainNetwork(BuiltIn):
    features = "observation-v0"

    def __init__(self, width: int, rules: Rules) -> None:
        self._rules, self.input_size, self.constants = rules, rules.observation_size, {}
        self.layers = {
            "first": (4 * width, self.input_size),
            "second": (4 * width, 4 * width),
            "score": (rules.num_actions, 4 * width),
            "value": (1, 4 * width),
        }

    def inputs(self, observation: ArrayLike) -> NDArray[np.float32]:
        return compiled(self._rules).layout.checked(observation).astype(np.float32)

    def forward(self, ops: Operations, weights: Weights, inputs: Any) -> tuple[Any, Any]:
        """Logarithms bring the counters and totals to the size of the card counts."""
        layer = self._layer(ops, weights)
        hidden = ops.relu(layer("second", ops.relu(layer("first", ops.shrink(inputs)))))
        return layer("score", hidden), layer("value", hidden)[:, 0]


class CardNetwork(BuiltIn):
    solver: SolverFeatures

    def __init__(self, width: int, features: SolverFeatures) -> None:
        self.solver, rules = features, features.rules
        self.input_size, self.features = features.size, features.name
        self._is_new = features.card_names.index("is_new")
        table, card, verb = len(features.table_names), len(features.card_names), len(rules.verbs)
        self.layers = {
            "card": (width, card),
            "table": (width, table),
            "summary": (3 * width, width + card + table),
            "position": (2 * width, 3 * width),
            "context": (width, 2 * width),
            "again": (width, width),
            "card_score": (verb, width),
            "direct_score": (verb, card),
            "verb_score": (verb, 2 * width),
            "critic": (2 * width, 3 * width),
            "value": (1, 2 * width),
        }
        by_alphabet = np.argsort(np.argsort(rules.verbs))  # the order of the verbs' weights
        verbs, named = by_alphabet[rules.action_verbs].tolist(), rules.action_cards
        self._blocks: list[tuple[int, str | None]] = []  # of actions that share a verb, by id
        self.constants = {}
        for verb, actions in itertools.groupby(range(rules.num_actions), verbs.__getitem__):
            ids = list(actions)
            name = f"cards_from_{ids[0]}" if named[ids].any() or len(ids) > 1 else None
            self._blocks.append((verb, name))
            if name:
                self.constants[name] = np.ascontiguousarray(named[ids].T, np.float32)

    def inputs(self, observation: ArrayLike) -> NDArray[np.float32]:
        return self.solver(observation)

    def forward(self, ops: Operations, weights: Weights, inputs: Any) -> tuple[Any, Any]:
        """An illegal action's logit means nothing."""
        layer = self._layer(ops, weights)
        table, cards, slots = self.solver.split(inputs)
        held, is_new = cards[:, :, :1], cards[:, :, self._is_new, None]

        each = ops.relu(layer("card", cards) + layer("table", table)[:, None])
        pooled = ops.join([(each * held).sum(1) / 4, (cards * is_new).sum(1), table])
        summary = ops.relu(layer("summary", pooled))
        position = ops.relu(layer("position", summary))
        again = ops.relu(layer("again", each) + layer("context", position)[:, None])
        by_card = layer("card_score", again) + layer("direct_score", cards)
        by_verb = layer("verb_score", position)

        logits = []
        for verb, named in self._blocks:
            logits.append(by_verb[:, verb, None])
            if named:
                logits[-1] = logits[-1] + ops.pick(by_card[:, :, verb], slots) @ weights[named]
        return ops.join(logits), layer("value", ops.relu(layer("critic", summary)))[:, 0]


# A user's own torch module as a network. docs/own-network.md says what it must do.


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


# Which network a set of weights belongs to.


MAX_WIDTH = 1024


@dataclasses.dataclass(frozen=True)
class Architecture:
    policy: str
    width: int
    lookahead: bool
    feature_version: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.policy, str) or not (
            self.policy in ("cards", "mlp") or self.is_code
        ):
            raise ValueError(
                f"policy must be one of cards, mlp or module:Class, not {shown(self.policy)}"
            )
        whole_number("width", self.width, 1, MAX_WIDTH)
        flag("lookahead", self.lookahead)
        whole_number("feature_version", self.feature_version, 0, NEWEST)

    @property
    def is_code(self) -> bool:
        """Then `build` imports it, so only one that the user has just named may be built."""
        return is_import_path(self.policy)

    def features(self, rules: Rules) -> str | None:
        """What a built-in network reads, for the files of weights."""
        return None if self.is_code else self.build(rules).features

    def build(self, rules: Rules) -> Network:
        return (
            OwnNetwork(self.policy, rules, self.lookahead) if self.is_code else _built(self, rules)
        )


@functools.lru_cache(maxsize=32)
def _built(architecture: Architecture, rules: Rules) -> Network:
    if architecture.policy == "mlp":
        return PlainNetwork(architecture.width, rules)
    features = SolverFeatures(rules, architecture.lookahead, version=architecture.feature_version)
    return CardNetwork(architecture.width, features)
