"""Numbers with 95% intervals, from independent samples."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_agents.arena._intervals import Z, mean_interval, rate_interval

__all__ = ["Estimate", "mean", "plot", "rate", "slope"]


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. A format applies to all three: `f"{estimate:+.1f}"`."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or ".3g"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"

    def __str__(self) -> str:
        return format(self)


def _samples(name: str, values: ArrayLike) -> NDArray[np.float64]:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or array.ndim != 1 or not np.isfinite(array).all():
        raise ValueError(f"{name} must be a flat list of finite numbers")
    if not array.size:
        raise ValueError(f"{name} must not be empty")
    return array.astype(np.float64)


def mean(samples: ArrayLike) -> Estimate:
    """With Student's interval, which is endless for a single sample."""
    values = _samples("samples", samples)
    return Estimate(float(values.mean()), *mean_interval(values, spread=0, limit=math.inf))


def rate(shares: ArrayLike) -> Estimate:
    """The mean of values from 0 to 1, with the interval that the arena gives a win rate."""
    values = _samples("shares", shares)
    if values.min() < 0 or values.max() > 1:
        raise ValueError("shares must be from 0 to 1")
    return Estimate(float(values.mean()), *rate_interval(values))


def slope(x: ArrayLike, y: ArrayLike) -> Estimate:
    """The least-squares slope of y on x. The interval lets the spread of y vary with x (HC3)."""
    xs, ys = _samples("x", x), _samples("y", y)
    if len(xs) != len(ys):
        raise ValueError(f"x and y must be equally long, not {len(xs)} and {len(ys)}")
    if xs.min() == xs.max():
        raise ValueError("x must take at least two values")
    xs, ys = xs - xs.mean(), ys - ys.mean()
    weights = xs / (xs**2).sum()
    value, leverage = float(weights @ ys), 1 / len(xs) + weights * xs
    if leverage.max() > 1 - 1e-9:  # one sample fixes the line
        return Estimate(value, -math.inf, math.inf)
    half = Z * float(np.linalg.norm(weights * (ys - value * xs) / (1 - leverage)))
    return Estimate(value, value - half, value + half)


def plot(axes: Any, x: Iterable[Any], estimates: Iterable[Estimate], **style: Any) -> None:
    """Draw estimates with their intervals on matplotlib axes. The style goes to `axes.plot`."""
    places, listed = list(x), list(estimates)
    (line,) = axes.plot(places, [e.value for e in listed], **{"marker": "o", **style})
    axes.vlines(places, [e.low for e in listed], [e.high for e in listed], color=line.get_color())
