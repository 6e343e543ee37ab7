"""The built-in networks, written once for numpy and for torch, on dense arrays.

`cards` applies one small network to every card in the hand, pools the results into a summary of
the position, and then scores each card again in the light of that summary. An action's logit is a
term for its verb plus that verb's score of each card that it names, so a meld is scored from its
cards. `mlp` is the plain baseline: two layers over the raw observation.
"""

import abc
import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents.network._operations import NUMPY, Operations
from paynme_env import Rules
from paynme_env._kit.engine import compiled
from paynme_env.features import SolverFeatures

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
