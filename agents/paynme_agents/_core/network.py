"""The trained agents' networks, and which one some weights belong to.

`cards` applies one small network to every card in the hand, pools the results into a summary of the
position, and then scores each card again in the light of that summary. An action's logit is a term
for its verb plus that verb's score of each card that it names, so a meld is scored from its cards.
`mlp` is the plain baseline: two layers over the raw observation. Both play here without torch, and
`paynme_training.networks` has them as torch modules.
"""

import abc
import dataclasses
import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._core import card_kernels
from paynme_agents._core.card_kernels import Layers, Listing, Outputs, Plan
from paynme_agents._core.legal import Legal, legal_actions
from paynme_agents._core.torch_state import seeded, usual_torch
from paynme_env import BatchEnv, Rules
from paynme_env._history import MAX_HISTORY
from paynme_env._util.checks import flag, for_kernel, shown, whole_number
from paynme_env._util.imports import imported, is_import_path, require
from paynme_env.cards import NUM_CARDS
from paynme_env.features import NEWEST, SolverFeatures
from paynme_env.rules import compiled

Weights = Mapping[str, Any]
Predictor = Callable[..., tuple[Legal, NDArray[np.float32], NDArray[np.float32]]]
"""From inputs, masks and any events to the legal actions, their logits, and the values."""


def _of_legal(logits: NDArray[Any], values: NDArray[Any], masks: NDArray[Any]) -> Any:
    legal = legal_actions(masks, logits.shape[1])
    return legal, np.take_along_axis(logits, legal.ids, axis=1), values


class Network(abc.ABC):
    input_size: int
    features: str  # names what `inputs` gives
    solver: SolverFeatures | None = None  # if that is not the observation itself
    history = 0  # how many of the round's events it reads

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
        """A narrower network's weights, or those for earlier features, playing as they did.

        New inputs come last in their block, and the old outputs ignore them. New outputs start
        afresh.
        """
        grown = self.initial_weights(0)
        for name, old in weights.items():
            rows = grown[name][: len(old)]
            rows[:] = 0
            rows[..., self._columns(name, weights)] = old
        return grown

    def _columns(self, name: str, weights: Weights) -> NDArray[np.intp]:
        """Where the columns of that weight of a smaller network go."""
        return np.arange(weights[name].shape[-1])


class PlainNetwork(BuiltIn):
    features = "observation-v0"

    def __init__(self, width: int, rules: Rules) -> None:
        self._rules, self.input_size = rules, rules.observation_size
        self.layers = {
            "first": (4 * width, self.input_size),
            "second": (4 * width, 4 * width),
            "score": (rules.num_actions, 4 * width),
            "value": (1, 4 * width),
        }

    def inputs(self, observation: ArrayLike) -> NDArray[np.float32]:
        return compiled(self._rules).layout.checked(observation).astype(np.float32)

    def predictor(self, weights: Weights) -> Predictor:
        def layer(name: str, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
            return inputs @ weights[f"{name}_weight"].T + weights[f"{name}_bias"]

        def predict(inputs: NDArray[np.float32], masks: NDArray[np.int8]) -> Any:
            """Logarithms bring the counters and totals to the size of the card counts."""
            shrunk = np.copysign(np.log2(1 + np.abs(inputs)), inputs)
            hidden = np.maximum(layer("second", np.maximum(layer("first", shrunk), 0)), 0)
            return _of_legal(layer("score", hidden), layer("value", hidden)[:, 0], masks)

        return predict


class Pass(NamedTuple):
    """What the `cards` network worked out for some rows, and needs for its gradient."""

    inputs: NDArray[np.float32]
    legal: Legal
    listing: Listing
    outputs: Outputs
    logits: NDArray[np.float32]  # of `legal.ids`

    @property
    def values(self) -> NDArray[np.float32]:
        return self.outputs.value[:, 0]


class CardNetwork(BuiltIn):
    solver: SolverFeatures

    def __init__(self, width: int, features: SolverFeatures) -> None:
        self.solver, rules = features, features.rules
        self.input_size, self.features = features.size, features.name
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
        named = rules.action_cards @ (1 << np.arange(NUM_CARDS, dtype=np.int64))
        is_new = features.card_names.index("is_new")
        self.plan = Plan(by_alphabet[rules.action_verbs], named, features.num_slots, is_new)

    def _columns(self, name: str, weights: Weights) -> NDArray[np.intp]:
        if name != "summary_weight":
            return super()._columns(name, weights)
        sizes = *weights["card_weight"].shape, weights["table_weight"].shape[1]
        starts = np.cumsum([0, *self.layers["card"]])
        return np.concatenate([at + np.arange(n) for at, n in zip(starts, sizes, strict=True)])

    def inputs(self, observation: ArrayLike) -> NDArray[np.float32]:
        return self.solver(observation)

    def predictor(self, weights: Weights) -> Predictor:
        laid_out = self.laid_out(weights)

        def predict(inputs: NDArray[np.float32], masks: NDArray[np.int8]) -> Any:
            done = self.forward(*laid_out, inputs, masks)
            return done.legal, done.logits, done.values

        return predict

    @staticmethod
    def laid_out(weights: Weights) -> tuple[Layers, Layers]:
        """The weights and the biases as `forward` takes them."""
        transposed = Layers(*(weights[f"{name}_weight"].T.copy() for name in Layers._fields))
        return transposed, Layers(
            *(for_kernel(weights[f"{name}_bias"], np.float32) for name in Layers._fields)
        )

    def forward(
        self, transposed: Layers, biases: Layers, inputs: NDArray[Any], masks: NDArray[Any]
    ) -> Pass:
        rows, plan = len(inputs), self.plan
        if inputs.shape != (len(masks), self.input_size):
            wanted = len(masks), self.input_size
            raise ValueError(f"the network reads features of shape {wanted}, not {inputs.shape}")
        if [own.shape[::-1] for own in transposed] != list(self.layers.values()):
            raise ValueError("these weights do not fit the network")
        inputs, legal = for_kernel(inputs, np.float32), legal_actions(masks, len(plan.verbs))
        (width, card), table = self.layers["card"], self.layers["table"][1]
        verbs = self.layers["verb_score"][0]
        listing = Listing(
            np.empty(rows, np.int64),
            np.empty(rows, np.int64),
            np.empty(rows * plan.slots, np.int64),
            np.empty((rows * plan.slots, card), np.float32),
            np.empty((rows, table), np.float32),
        )
        cards, scored = card_kernels.list_cards(plan, inputs, legal, listing)
        listing = listing._replace(owner=listing.owner[:cards], cards=listing.cards[:cards])
        shapes = Outputs(
            from_table=(rows, width),
            each=(cards, width),
            pooled=(rows, width + card + table),
            summary=(rows, 3 * width),
            position=(rows, 2 * width),
            context=(rows, width),
            again=(scored, width),
            by_card=(scored, verbs),
            by_verb=(rows, verbs),
            critic=(rows, 2 * width),
            value=(rows, 1),
        )
        outputs = Outputs(*(np.empty(shape, np.float32) for shape in shapes))
        done = Pass(inputs, legal, listing, outputs, np.empty(legal.ids.shape, np.float32))
        card_kernels.forward(plan, transposed, biases, *done)
        return done

    def gradient(
        self, weights: Weights, done: Pass, logit_slopes: NDArray[Any], value_slopes: NDArray[Any]
    ) -> dict[str, NDArray[np.float32]]:
        """Of a loss, by the weights' names, from its slopes at the outputs of a pass."""
        slopes = Outputs(*(np.zeros(part.shape, np.float32) for part in done.outputs))
        slopes.value[:, 0] = value_slopes
        found = {name: np.zeros(array.shape[::-1], np.float32) for name, array in weights.items()}
        card_kernels.backward(
            self.plan,
            Layers(*(for_kernel(weights[f"{name}_weight"], np.float32) for name in Layers._fields)),
            *done[:-1],
            for_kernel(logit_slopes, np.float32),
            slopes,
            Layers(*(found[f"{name}_weight"] for name in Layers._fields)),
            Layers(*(found[f"{name}_bias"] for name in Layers._fields)),
        )
        return {name: array.T for name, array in found.items()}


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


def _as_tensors(inputs: NDArray[Any], masks: NDArray[Any], *events: NDArray[Any]) -> list[Any]:
    arrays = inputs, masks != 0, *(own.astype(np.int64) for own in events)
    return [require("torch", "train").from_numpy(array) for array in arrays]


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
            wanted = getattr(module, "history", 0)
            if not isinstance(wanted, torch.nn.Module):
                self.history = whole_number(f"network {name}'s history", wanted, 0, MAX_HISTORY)
            self.features += f", {self.history} events" if self.history else ""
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
        no_events = [np.full((_TRIAL_ROWS, self.history, 3), -1)] if self.history else []
        given = _as_tensors(self.inputs(step.observation), step.action_mask, *no_events)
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

        def predict(*arrays: Any) -> Any:
            with usual_torch(), torch.no_grad():
                logits, values = module(*_as_tensors(*arrays))
            return _of_legal(logits.float().numpy(), values.float().numpy(), arrays[1])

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
