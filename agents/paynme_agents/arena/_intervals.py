"""95% intervals for the mean of one value per deal."""

import math

import numpy as np
from numpy.typing import NDArray

Z = 1.959963984540054
Interval = list[float]


def rate_interval(shares: NDArray[np.float64]) -> Interval:
    """For values from 0 to 1. It is Agresti and Coull's interval when all are 0 or 1.

    About two deals won outright and two lost outright are added to the sample, so that the
    interval stays open when every deal came out alike.
    """
    added = Z**2 / 2
    count = len(shares) + 2 * added
    centre = (shares.sum() + added) / count
    squares = ((shares - centre) ** 2).sum() + added * (centre**2 + (1 - centre) ** 2)
    half = Z * math.sqrt(squares) / count
    return [max(0.0, float(centre - half)), min(1.0, float(centre + half))]


def mean_interval(values: NDArray[np.float64], spread: float, limit: float) -> Interval:
    """Student's interval, for a mean that cannot pass ±`limit`.

    One deal that is `spread` away from the mean is added to the squares. Agents that nearly
    always play alike would otherwise look certain until the first deal on which they differ.
    """
    from scipy.special import stdtrit

    count, mean = len(values), float(values.mean())
    if count < 2:
        return [-limit, limit]
    variance = (((values - mean) ** 2).sum() + spread**2) / (count - 1)
    half = float(stdtrit(count - 1, 0.975)) * math.sqrt(variance / count)
    return [max(-limit, mean - half), min(limit, mean + half)]
