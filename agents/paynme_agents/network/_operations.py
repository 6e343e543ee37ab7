"""What numpy and torch spell differently."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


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
