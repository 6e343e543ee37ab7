"""Trained agents, played with numpy alone.

An agent's file is safetensors: float32 weights, and JSON in its metadata. Nothing in it is code.
"""

import dataclasses
import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents._profile import profile_of
from paynme_agents._scripted.positions import EMPTY_MASK, check_masks, refusal
from paynme_agents.base import checked_mask
from paynme_agents.network._layers import Architecture
from paynme_agents.network._moves import Moves
from paynme_agents.network._operations import NUMPY
from paynme_env import Rules, rules_from_dict
from paynme_env._kit.engine import compiled
from paynme_env._kit.stored import Format, checksum, other_features, read_tensors, write_tensors
from paynme_env.rules import checked_rules

LATEST = "latest.safetensors"
_ROWS_AT_ONCE = 512  # so that the activations stay in the processor's cache


class _StoredArchitecture(msgspec.Struct, forbid_unknown_fields=True):
    """A field that is not known here would describe another network."""

    policy: str
    width: int
    lookahead: bool


class _StoredAgent(msgspec.Struct, kw_only=True):
    rules: dict[str, Any]
    steps: int | float
    architecture: _StoredArchitecture
    features: str | None = None  # what the weights were fitted to; None is the first release's


_FORMAT = Format("a paynme agent", _StoredAgent, "paynme agent", strict=False)


@dataclasses.dataclass(frozen=True, eq=False)
class TrainedPolicy:
    """Weights, with the rules they were trained under. It is a factory: `policy(rules, seed)`."""

    rules: Rules
    steps: int
    architecture: Architecture
    weights: Mapping[str, NDArray[np.float32]] = dataclasses.field(repr=False)

    def __post_init__(self) -> None:
        found = {name: array.shape for name, array in self.weights.items()}
        if found != self.architecture.build(self.rules).shapes():
            raise ValueError("its weights do not fit its network")
        if not all(w.dtype == np.float32 and np.isfinite(w).all() for w in self.weights.values()):
            raise ValueError("its weights are not all finite float32 numbers")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "TrainedPolicy":
        """From an agent's file, or from a run folder, which gives its latest weights."""
        file = Path(path, LATEST) if os.path.isdir(path) else Path(path)
        stored, weights = read_tensors(file, _FORMAT)
        try:
            architecture = Architecture(**msgspec.structs.asdict(stored.architecture))
            network = architecture.build(rules := rules_from_dict(stored.rules))
            if stored.features in (None, network.features):
                return cls(rules, int(stored.steps), architecture, weights)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"{file} is damaged: {error}") from None
        raise other_features(file, stored.features, network.features)

    @functools.cached_property
    def weights_sha256(self) -> str:
        return checksum(self.weights)

    def save(self, path: str | os.PathLike[str]) -> None:
        stored = _StoredAgent(
            rules=self.rules.to_dict(),
            steps=self.steps,
            architecture=_StoredArchitecture(**dataclasses.asdict(self.architecture)),
            features=self.architecture.build(self.rules).features,
        )
        write_tensors(Path(path), _FORMAT, stored, self.weights)

    def __call__(self, rules: Rules, seed: int | None = 0) -> "TrainedAgent":
        return TrainedAgent(self, rules)


class TrainedAgent:
    """Plays the legal action that its policy rates highest."""

    def __init__(self, policy: TrainedPolicy, rules: Rules) -> None:
        self.rules, self.policy, trained = checked_rules(rules), policy, policy.rules
        if rules.game != trained.game:
            raise ValueError(f"this agent was trained at {trained.title}, not {rules.title}")
        self._network, self._weights = policy.architecture.build(rules), policy.weights
        if self._network.shapes() != {name: w.shape for name, w in self._weights.items()}:
            raise ValueError(
                f"this agent's network plays {trained.players} players only, not {rules.players}"
            )

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> NDArray[np.int64]:
        """(N, size) observations and (N, actions) masks -> (N,) action ids."""
        allowed = checked_mask(self.rules, observation, action_mask)
        check_masks(self.rules, compiled(self.rules).layout.checked(observation), allowed)
        if not allowed.any(axis=1).all():  # a finished match
            raise refusal(self.rules, int(allowed.any(axis=1).argmin()), EMPTY_MASK)
        inputs, actions = self._network.inputs(observation), np.empty(len(allowed), np.int64)
        for first in range(0, len(actions), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            moves = Moves(allowed[rows])
            logits, _ = self._network.forward(NUMPY, self._weights, inputs[rows], moves)
            actions[rows] = moves.at(logits[moves.table].argmax(axis=1))
        return actions


@functools.cache
def _shipped(file: Path) -> TrainedPolicy:
    """Every caller gets the same weights, so none may change them."""
    policy = TrainedPolicy.load(file)
    for array in policy.weights.values():
        array.flags.writeable = False
    return policy


def champion(rules: Rules, seed: int | None = 0, *, version: int = 0) -> TrainedAgent:
    """`champion-vN`, the trained agent that ships with the package. See docs/champion.md."""
    profile = profile_of(rules)
    name = f"champion-v{profile.checked_version('champion', version)}.safetensors"
    return _shipped(profile.folder / name)(rules, seed)
