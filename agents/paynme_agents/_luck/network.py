"""A small network from a position's features to the points that the round is likely to bring.

It runs in a kernel, adding in a fixed order, so that every machine gets the same figures.
tools/fit_luck.py made the weights.
"""

import functools
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from paynme_agents._luck.features import OWN_FEATURES, OWN_NAMES, SHARED_FEATURES, SHARED_NAMES
from paynme_agents._profile import Profile
from paynme_env._kit.kernels import Array, Record, inline, kernel, scratch
from paynme_env._kit.stored import (
    Format,
    features_name,
    other_features,
    read_tensors,
    write_tensors,
)

FIRST, SECOND = 48, 16  # units in the hidden layers
WEIGHTS = np.dtype(
    [
        ("shared", "f4", (SHARED_FEATURES, FIRST)),
        ("own", "f4", (OWN_FEATURES, FIRST)),
        ("first_bias", "f4", FIRST),
        ("second", "f4", (FIRST, SECOND)),
        ("second_bias", "f4", SECOND),
        ("points", "f4", (SECOND, 2)),  # the seat's own, and the mean of the others'
    ]
)
INPUTS = np.dtype(
    [("shared", "f4", SHARED_FEATURES), ("own", "f4", OWN_FEATURES), ("begun", "f4", FIRST)]
)
_LAYERS = np.dtype([("first", "f4", FIRST), ("second", "f4", SECOND)])


class _StoredLuck(msgspec.Struct):
    game: str
    features: str


_FORMAT = Format("a paynme estimate of luck", _StoredLuck, "paynme luck")
_FILE = "luck.safetensors"
_FEATURES = features_name("luck", 0, SHARED_NAMES + OWN_NAMES)


def save_weights(profile: Profile, arrays: Mapping[str, NDArray[np.float32]]) -> None:
    facts = _StoredLuck(profile.rules.game, _FEATURES)
    write_tensors(profile.folder / _FILE, _FORMAT, facts, arrays)
    weights_of.cache_clear()


@functools.cache
def weights_of(profile: Profile) -> NDArray[Any]:
    stored, arrays = read_tensors(profile.folder / _FILE, _FORMAT)
    if stored.features != _FEATURES:
        raise other_features(profile.folder / _FILE, stored.features, _FEATURES)
    weights = np.zeros(1, WEIGHTS)
    for name, values in arrays.items():
        weights[name] = values
    return weights


@inline
def _layer(inputs: Array, weights: Array, bias: Array, sums: Array) -> None:
    for unit in range(len(sums)):
        sums[unit] = bias[unit]
    for i in range(len(inputs)):
        for unit in range(len(sums)):
            sums[unit] += inputs[i] * weights[i, unit]


@kernel
def begin(weights: Record, inputs: Record) -> None:
    """The part of the first layer that is the same whichever card is drawn."""
    _layer(inputs.shared, weights.shared, weights.first_bias, inputs.begun)


@kernel
def points(weights: Record, inputs: Record) -> tuple[float, float]:
    """The seat's points and the mean of the others', each up to a constant."""
    layers = scratch(_LAYERS)
    _layer(inputs.own, weights.own, inputs.begun, layers.first)
    for unit in range(FIRST):
        layers.first[unit] = max(layers.first[unit], np.float32(0))
    _layer(layers.first, weights.second, weights.second_bias, layers.second)
    own = others = 0.0
    for unit in range(SECOND):
        own += max(layers.second[unit], 0.0) * weights.points[unit, 0]
        others += max(layers.second[unit], 0.0) * weights.points[unit, 1]
    return own, others
