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
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents.network._moves import Moves
from paynme_agents.network._operations import Operations
from paynme_env import Rules
from paynme_env._kit.checks import flag, shown, whole_number
from paynme_env._kit.engine import compiled
from paynme_env.cards import NUM_CARDS
from paynme_env.features import SolverFeatures

POLICIES = ("cards", "mlp")
MAX_WIDTH = 1024
Weights = Mapping[str, Any]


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
    features: str  # names what `inputs` gives, for the files of weights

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
    features = "observation-v0"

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
        rows = compiled(self._rules).layout.checked(observation).astype(np.float32)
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
        self.input_size, self.features, width = features.size, features.name, architecture.width
        self._is_new = features.card_names.index("is_new")
        by_alphabet = np.argsort(np.argsort(rules.verbs))  # the order of the verbs' weights
        self._verb_of, self._names_card = by_alphabet[rules.action_verbs], rules.action_cards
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
