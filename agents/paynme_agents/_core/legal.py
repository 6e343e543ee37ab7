"""Each row's legal actions, side by side. Few are legal at once, of hundreds."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paynme_env._core.compiler.jit import Array, entry, kernel
from paynme_env._core.intrinsics import LANES, each, gather, popcount
from paynme_env._util.checks import for_kernel


class Legal(NamedTuple):
    ids: NDArray[np.int64]  # (N, the most in a row), ascending. A row's first pads the rest.
    counts: NDArray[np.int64]  # (N,)

    @property
    def real(self) -> NDArray[np.bool_]:
        """Which ids are no padding."""
        return np.arange(self.ids.shape[1]) < self.counts[:, None]


@kernel
def _legal_from(mask: Array, start: int) -> int:
    """The legal actions among the 16 from `start` on, as bits."""
    inside = min(start, len(mask) - LANES)
    return gather(mask, inside, -1) >> start - inside


@entry
def _count_legal(masks: Array, counts: Array) -> None:
    for row in range(len(masks)):
        for start in range(0, masks.shape[1], LANES):
            counts[row] += popcount(_legal_from(masks[row], start))


@entry
def _list_legal(masks: Array, ids: Array) -> None:
    for row in range(len(masks)):
        count = 0
        for start in range(0, masks.shape[1], LANES):
            for offset in each(_legal_from(masks[row], start)):
                ids[row, count] = start + offset
                count += 1
        for column in range(count, ids.shape[1]):
            ids[row, column] = ids[row, 0]


def legal_actions(masks: NDArray[Any], actions: int) -> Legal:
    """From (N, actions) masks of one byte each."""
    if masks.shape[1:] != (actions,) or actions < LANES:
        raise ValueError(f"masks must have shape (N, actions), not {masks.shape}")
    allowed, counts = for_kernel(masks.view(np.int8), np.int8), np.zeros(len(masks), np.int64)
    _count_legal(allowed, counts)
    if not counts.all():
        raise ValueError(f"the mask in row {counts.argmin()} allows no action")
    ids = np.empty((len(masks), counts.max(initial=1)), np.int64)
    _list_legal(allowed, ids)
    return Legal(ids, counts)
