"""Takes luck out of margins, without bias."""

import numpy as np
from numpy.typing import NDArray

from paynme_agents._luck.meter import margin_shares

_PRIOR_DEALS = 30  # the assumed coefficients weigh as much as this many deals


def adjusted(margins: NDArray[np.float64], luck: NDArray[np.float64]) -> NDArray[np.float64]:
    """(deals, agents) margins, less a multiple of each of the (deals, agents, kinds) lucks.

    Each luck has expectation 0, and each deal's multiples are fitted on all the *other* deals, so
    the expectation of the result is that of the margins.
    """
    deals, players = margins.shape
    luck = luck.reshape(deals, -1)
    rest = margins - luck @ margin_shares(players)
    if deals < 3:
        return rest
    # Leave one out: take each deal's own terms back out of the centred sums.
    x, y, own = luck - luck.mean(axis=0), rest - rest.mean(axis=0), deals / (deals - 1)
    squares, products = x.T @ x, x.T @ y
    for start in range(0, deals, 1024):
        part = slice(start, start + 1024)
        others = squares - own * x[part, :, None] * x[part, None, :]
        scale = np.trace(others, axis1=1, axis2=2) / (luck.shape[1] * (deals - 1))
        others += (_PRIOR_DEALS * scale + 1e-6)[:, None, None] * np.eye(luck.shape[1])
        multiples = np.linalg.solve(others, products - own * x[part, :, None] * y[part, None, :])
        rest[part] -= np.einsum("dk,dka->da", luck[part], multiples)
    return rest
