"""What numpy and torch spell differently."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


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
