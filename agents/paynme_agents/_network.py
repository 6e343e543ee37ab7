"""The trained policies' networks, written once for numpy and for torch.

`cards` applies one small network to every card in the hand, pools the results into a summary of
the position, and then scores each card again in the light of that summary. An action's logit is a
term for its verb plus that verb's score of each card that it names, so a meld is scored from its
cards. `mlp` is the plain baseline: two layers over the raw observation.
"""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env import Rules
from paynme_env._checks import flag, shown, whole_number
from paynme_env.cards import NUM_CARDS
from paynme_env.features import SolverFeatures

POLICIES = ("cards", "mlp")
MAX_WIDTH = 1024
Weights = Mapping[str, Any]


class Operations(NamedTuple):
    """What the two array libraries spell differently."""

    linear: Callable[[Any, Any, Any], Any]  # inputs (..., in), weight (out, in), bias or None
    relu: Callable[[Any], Any]  # may work in place
    join: Callable[[list[Any]], Any]  # along the last axis
    pick: Callable[[Any, Any], Any]  # (N, slots) values at (N, 53) slots, given as floats
    constant: Callable[[NDArray[np.float32]], Any]


def _linear(inputs: Any, weight: Any, bias: Any) -> Any:
    outputs = inputs.reshape(-1, inputs.shape[-1]) @ weight.T
    if bias is not None:
        outputs += bias
    return outputs.reshape(*inputs.shape[:-1], len(weight))


NUMPY = Operations(
    _linear,
    lambda values: np.maximum(values, 0, out=values),
    lambda parts: np.concatenate(parts, -1),
    lambda values, slots: np.take_along_axis(values, slots.astype(np.intp), 1),
    lambda values: values,
)


@dataclasses.dataclass(frozen=True)
class Architecture:
    policy: str
    width: int
    lookahead: bool

    def __post_init__(self) -> None:
        if self.policy not in POLICIES:
            raise ValueError(
                f"policy must be one of {', '.join(POLICIES)}, not {shown(self.policy)}"
            )
        whole_number("width", self.width, 1, MAX_WIDTH)
        flag("lookahead", self.lookahead)

    def build(self, rules: Rules) -> "Network":
        return CardNetwork(self, rules) if self.policy == "cards" else PlainNetwork(self, rules)


class Network:
    """`layers` maps each layer's name to its (outputs, inputs)."""

    layers: dict[str, tuple[int, int]]
    input_size: int

    def inputs(self, observation: ArrayLike) -> NDArray[np.float32]:
        raise NotImplementedError

    def forward(self, ops: Operations, weights: Weights, inputs: Any) -> tuple[Any, Any]:
        """(N, actions) logits and (N, 1) values."""
        raise NotImplementedError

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

    @staticmethod
    def _layer(ops: Operations, weights: Weights) -> Callable[[str, Any], Any]:
        return lambda name, x: ops.linear(x, weights[f"{name}_weight"], weights[f"{name}_bias"])


class PlainNetwork(Network):
    def __init__(self, architecture: Architecture, rules: Rules) -> None:
        self._rules, self.input_size, width = rules, rules.observation_size, 4 * architecture.width
        self.layers = {
            "first": (width, self.input_size),
            "second": (width, width),
            "score": (rules.num_actions, width),
            "value": (1, width),
        }

    def inputs(self, observation: ArrayLike) -> NDArray[np.float32]:
        """Logarithms bring the counters and totals to the size of the card counts."""
        rows = self._rules._layout.checked(observation).astype(np.float32)
        return np.copysign(np.log2(1 + np.abs(rows)), rows)

    def forward(self, ops: Operations, weights: Weights, inputs: Any) -> tuple[Any, Any]:
        layer = self._layer(ops, weights)
        hidden = ops.relu(layer("second", ops.relu(layer("first", inputs))))
        return layer("score", hidden), layer("value", hidden)


class CardNetwork(Network):
    def __init__(self, architecture: Architecture, rules: Rules) -> None:
        self._features = features = SolverFeatures(rules, architecture.lookahead)
        self.input_size, width = features.size, architecture.width
        self._is_new = features.card_names.index("is_new")
        verbs = [tuple(w for w in name.split() if w.islower()) for name in rules.action_names]
        verbs = [(*verb, bool(rules._cards_of(action))) for action, verb in enumerate(verbs)]
        # Actions of one verb have consecutive ids. Each verb has a (cards, actions) matrix.
        self._named: list[Any] = []
        for verb in dict.fromkeys(verbs):
            actions = [action for action, other in enumerate(verbs) if other == verb]
            named = np.zeros((NUM_CARDS, len(actions)), np.float32)
            for column, action in enumerate(actions):
                named[list(rules._cards_of(action)), column] = 1
            self._named.append(named if named.any() else None)
        table, card = len(features.table_names), len(features.card_names)
        with_cards = sum(named is not None for named in self._named)
        self.layers = {
            "card": (width, card),
            "table": (width, table),
            "summary": (3 * width, width + card + table),
            "position": (2 * width, 3 * width),
            "context": (width, 2 * width),
            "again": (width, width),
            "card_score": (with_cards, width),
            "direct_score": (with_cards, card),
            "verb_score": (len(self._named), 2 * width),
            "critic": (2 * width, 3 * width),
            "value": (1, 2 * width),
        }

    def inputs(self, observation: ArrayLike) -> NDArray[np.float32]:
        return self._features(observation)

    def forward(self, ops: Operations, weights: Weights, inputs: Any) -> tuple[Any, Any]:
        layer = self._layer(ops, weights)
        table, cards, slots = self._features.split(inputs)
        cards = cards * 1  # contiguous, for the products below
        held, is_new = cards[:, None, :, 0], cards[:, None, :, self._is_new]
        each = ops.relu(layer("card", cards) + layer("table", table)[:, None])
        pooled = ops.join([(held / 4 @ each)[:, 0], (is_new @ cards)[:, 0], table])
        summary = ops.relu(layer("summary", pooled))
        position = ops.relu(layer("position", summary))
        again = ops.relu(layer("again", each) + layer("context", position)[:, None])
        scores = layer("card_score", again) + layer("direct_score", cards)
        by_verb, logits, column = layer("verb_score", position), [], 0
        for verb, named in enumerate(self._named):
            logits.append(by_verb[:, verb, None])
            if named is not None:
                logits[-1] = logits[-1] + ops.pick(scores[:, :, column], slots) @ ops.constant(
                    named
                )
                column += 1
        return ops.join(logits), layer("value", ops.relu(layer("critic", summary)))
