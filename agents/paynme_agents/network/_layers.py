"""The trained policies' networks, written once for numpy and for torch.

`cards` applies one small network to every card in the hand, pools the results into a summary of
the position, and then scores each card again in the light of that summary. An action's logit is a
term for its verb plus that verb's score of each card that it names, so a meld is scored from its
cards. `mlp` is the plain baseline: two layers over the raw observation.
"""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env import Rules
from paynme_env._support.checks import flag, shown, whole_number
from paynme_env.cards import NUM_CARDS
from paynme_env.features import SolverFeatures

POLICIES = ("cards", "mlp")
MAX_WIDTH = 1024
Weights = Mapping[str, Any]


class Operations(NamedTuple):
    """What the two array libraries spell differently. Indexes are always numpy arrays."""

    linear: Callable[[Any, Any, Any], Any]  # (N, in) inputs, (out, in) weight, bias
    relu: Callable[[Any], Any]  # may work in place
    join: Callable[[list[Any]], Any]  # side by side
    take: Callable[[Any, NDArray[Any]], Any]  # the rows at an index
    add_up: Callable[[Any, NDArray[Any], int], Any]  # rows, by an ascending index, into so many
    to_numpy: Callable[[Any], NDArray[Any]]
    from_numpy: Callable[[NDArray[Any]], Any]


def _linear(inputs: Any, weight: Any, bias: Any) -> Any:
    outputs = inputs @ weight.T
    outputs += bias
    return outputs


def _add_up(values: Any, index: NDArray[Any], size: int) -> Any:
    sums = np.zeros((size, *values.shape[1:]), np.float32)
    starts = np.flatnonzero(np.diff(index, prepend=-1))
    sums[index[starts]] = np.add.reduceat(values, starts)
    return sums


NUMPY = Operations(
    _linear,
    lambda values: np.maximum(values, 0, out=values),
    lambda parts: np.concatenate(parts, 1),
    lambda values, index: values.take(index, 0),
    _add_up,
    np.asarray,
    np.asarray,
)


class Moves:
    """The legal actions of N masks, none empty. Few are legal at once: only those get a logit."""

    def __init__(self, masks: ArrayLike) -> None:
        allowed = np.asarray(masks) != 0
        self.rows, self.actions = np.divmod(np.flatnonzero(allowed), allowed.shape[1])
        counts = np.bincount(self.rows, minlength=len(allowed))
        columns = np.arange(counts.max(initial=1))
        self.padding = columns >= counts[:, None]
        """(N, most legal): each row's moves side by side, and padding after them."""
        self.table = (counts.cumsum() - counts)[:, None] + np.where(self.padding, 0, columns)
        """Likewise, indexes into `actions`. Padding repeats a row's first move."""

    def at(self, columns: NDArray[Any]) -> NDArray[np.int64]:
        """The action in one column of each row."""
        return self.actions[self.table[np.arange(len(columns)), columns]]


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

    @functools.lru_cache(maxsize=32)  # noqa: B019
    def build(self, rules: Rules) -> "Network":
        return CardNetwork(self, rules) if self.policy == "cards" else PlainNetwork(self, rules)


class Network:
    """`layers` maps each layer's name to its (outputs, inputs)."""

    layers: dict[str, tuple[int, int]]
    input_size: int

    def inputs(self, observation: ArrayLike) -> NDArray[np.float32]:
        raise NotImplementedError

    def forward(
        self, ops: Operations, weights: Weights, inputs: Any, moves: Moves
    ) -> tuple[Any, Any]:
        """A logit for each move, and (N, 1) values."""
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

    def forward(
        self, ops: Operations, weights: Weights, inputs: Any, moves: Moves
    ) -> tuple[Any, Any]:
        layer = self._layer(ops, weights)
        hidden = ops.relu(layer("second", ops.relu(layer("first", inputs))))
        places = moves.rows * self._rules.num_actions + moves.actions
        return ops.take(layer("score", hidden).reshape(-1), places), layer("value", hidden)


class CardNetwork(Network):
    def __init__(self, architecture: Architecture, rules: Rules) -> None:
        self._features = features = SolverFeatures(rules, architecture.lookahead)
        self.input_size, width = features.size, architecture.width
        self._is_new = features.card_names.index("is_new")
        verbs = [tuple(w for w in name.split() if w.islower()) for name in rules.action_names]
        self._verb_of = np.unique([" ".join(verb) for verb in verbs], return_inverse=True)[1]
        self._names_card = np.zeros((rules.num_actions, NUM_CARDS), bool)
        for action in range(rules.num_actions):
            self._names_card[action, list(rules._cards_of(action))] = True
        table, card, verb = len(features.table_names), len(features.card_names), len(set(verbs))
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

    def inputs(self, observation: ArrayLike) -> NDArray[np.float32]:
        return self._features(observation)

    def forward(
        self, ops: Operations, weights: Weights, inputs: Any, moves: Moves
    ) -> tuple[Any, Any]:
        layer = self._layer(ops, weights)
        table, padded, slots = self._features.split(ops.to_numpy(inputs))
        owner, slot = np.nonzero(padded[:, :, 0])  # the first feature says that a slot is in use
        held = padded[owner, slot]
        new = np.zeros((len(table), held.shape[1]), np.float32)
        new[owner[held[:, self._is_new] > 0]] = held[held[:, self._is_new] > 0]
        cards, table = ops.from_numpy(held), ops.from_numpy(np.ascontiguousarray(table))

        each = layer("card", cards)
        each += ops.take(layer("table", table), owner)
        each = ops.relu(each)
        pooled = ops.join([ops.add_up(each, owner, len(table)) / 4, ops.from_numpy(new), table])
        summary = ops.relu(layer("summary", pooled))
        position = ops.relu(layer("position", summary))
        again = layer("again", each)
        again += ops.take(layer("context", position), owner)
        by_card = layer("card_score", ops.relu(again)) + layer("direct_score", cards)
        by_verb = layer("verb_score", position)

        verbs, verb_count = self._verb_of[moves.actions], by_verb.shape[1]
        move, card = np.divmod(np.flatnonzero(self._names_card[moves.actions]), NUM_CARDS)
        row = moves.rows[move]
        place = np.searchsorted(owner, np.arange(len(table)))[row] + slots[row, card].astype(int)
        real = place < len(owner)  # a finished match's mask can name cards of an empty hand
        named = ops.take(by_card.reshape(-1), (place * verb_count + verbs[move])[real])
        logits = ops.take(by_verb.reshape(-1), moves.rows * verb_count + verbs)
        logits = logits + ops.add_up(named, move[real], len(verbs))
        return logits, layer("value", ops.relu(layer("critic", summary)))
