"""Checks on what users pass in, shared by every public function."""

import numbers
import reprlib
import secrets
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

MAX_SEED = 2**63 - 1
_MOST_PENALTY = 1_000_000


def shown(value: object) -> str:
    """A user's value for an error message: short, and with no control characters."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise ValueError(f"{name} must be a whole number, not {shown(value)}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {shown(value)}")
    return int(value)


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def penalty(value: Any, name: str = "illegal_penalty") -> float:
    if not is_number(value) or not 0 <= value <= _MOST_PENALTY:
        limits = f"from 0 to {_MOST_PENALTY:,}, which is subtracted"
        raise ValueError(f"{name} must be a number {limits}, not {shown(value)}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def seed_or_random(seed: Any) -> int:
    return secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def integer_array(name: str, values: Any, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "iu":
        raise ValueError(f"{name} must be integers, not {array.dtype}")
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    return array


def in_range(name: str, array: NDArray[Any], low: int, high: int) -> NDArray[np.int64]:
    """One integer per game, as the kernels take them."""
    if array.size and (array.min() < low or array.max() > high):
        game = np.flatnonzero((array < low) | (array > high))[0]
        raise ValueError(f"game {game}: {name} must be from {low} to {high}, not {array[game]}")
    return for_kernel(array, np.int64)


def for_kernel(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Contiguous, aligned, writable and of one dtype: any other variety would compile again."""
    if array.dtype == dtype and array.flags.carray:
        return array
    return np.array(array, dtype, order="C")
