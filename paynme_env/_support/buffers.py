"""Large arrays to hand to a caller, without asking the system for fresh pages each step."""

import math
import weakref
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_KEPT = 2  # a loop `step = env.step(...)` holds one array while it is given the next
_SMALL = 2**20  # bytes; a fresh array of up to this size costs less than a loan


class _Loan:
    """The owner of a lent array's memory.

    NumPy keeps it alive for as long as any view, slice or memoryview of that array lives.
    """

    def __init__(self, memory: NDArray[Any]) -> None:
        self.memory = memory
        self.__array_interface__ = memory.__array_interface__


class Recycler:
    """Gives out arrays, and uses the memory of one again only when its loan has ended."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self._shape, self._dtype = shape, dtype
        self._is_small = math.prod(shape) * np.dtype(dtype).itemsize <= _SMALL
        self._lent: deque[tuple[weakref.ref[_Loan], NDArray[Any]]] = deque(maxlen=_KEPT)

    def take(self) -> NDArray[Any]:
        if self._is_small:
            return np.empty(self._shape, self._dtype)
        loan = _Loan(self._free_memory())
        self._lent.append((weakref.ref(loan), loan.memory))
        return np.asarray(loan)

    def _free_memory(self) -> NDArray[Any]:
        for index, (loan, memory) in enumerate(self._lent):
            if loan() is None:
                del self._lent[index]
                return memory
        return np.empty(self._shape, self._dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._shape, self._dtype)
