"""Large arrays to hand to a caller, without asking the system for fresh pages each step."""

import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_KEPT = 2  # a loop `step = env.step(...)` holds one array while it is given the next


class Recycler:
    """Gives out views of a buffer, and uses it again only when nothing refers to it any more."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self._shape, self._dtype = shape, dtype
        self._buffers: list[NDArray[Any]] = [np.empty(0)]  # the first is never given out

    def take(self) -> NDArray[Any]:
        references = [sys.getrefcount(buffer) for buffer in self._buffers]
        if references[0] in references[1:]:
            return self._buffers[references.index(references[0], 1)].view()
        self._buffers[1:] = [np.empty(self._shape, self._dtype), *self._buffers[1:_KEPT]]
        return self._buffers[1].view()

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._shape, self._dtype)
