"""The legal actions of many masks, as short lists."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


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
