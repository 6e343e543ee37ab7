"""Numbers with 95% intervals, from independent samples. Every interval is made here."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paynme_env._util.checks import whole_number

Z = 1.959963984540054
_ENDLESS = (-math.inf, math.inf)
_MOST_PLAYERS = 1000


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


def student(freedom: float, among: int = 1) -> float:
    """How many standard errors an interval reaches, if `among` of them are to hold at once."""
    from scipy.special import stdtrit  # slow to import

    return float(stdtrit(freedom, 1 - 0.025 / among))


def mean_interval(
    values: NDArray[np.float64],
    spread: float = 0,
    limits: tuple[float, float] = _ENDLESS,
    among: int = 1,
) -> tuple[float, float]:
    """Student's interval, for a mean that cannot pass `limits`.

    Args:
        spread: one more value this far from the mean is allowed for. Agents that nearly always
            play alike would otherwise look certain until the first deal on which they differ.
        among: of how many such means this one was picked, by looking at them.
    """
    count, centre = len(values), float(values.mean())
    if count < 2:
        return limits
    variance = (((values - centre) ** 2).sum() + spread**2) / (count - 1)
    half = student(count - 1, among) * math.sqrt(variance / count)
    return max(limits[0], centre - half), min(limits[1], centre + half)


def rate_interval(shares: NDArray[np.float64], players: int = 2) -> tuple[float, float]:
    """For values from 0 to 1. For two players and values of 0 or 1 it is Agresti and Coull's.

    About four deals, each won or lost outright, are added to the sample, so that the interval
    stays open when every deal came out alike. They are won at the sample's own rate, but at no
    less than the fair share and no more than a half. So they never pull away from the fair share.
    """
    won = Z**2 * min(0.5, max(1 / players, float(shares.mean())))
    count = len(shares) + Z**2
    centre = float(shares.sum() + won) / count
    squares = ((shares - centre) ** 2).sum() + won * (1 - centre) ** 2 + (Z**2 - won) * centre**2
    half = Z * math.sqrt(squares) / count
    return max(0.0, centre - half), min(1.0, centre + half)


def mean_of_rates(columns: Sequence[NDArray[np.float64]]) -> Estimate:
    """The mean of several rates, each from a value from 0 to 1 for each of the first so many deals.

    Rates share the luck of a deal, so what one deal adds to all of them is one sample. As in
    `rate_interval`, about four deals won or lost outright are added, shared among the rates.
    """
    value = float(np.mean([column.mean() for column in columns]))
    fewest, added = min(map(len, columns)), Z**2 / len(columns)
    if fewest < 2:
        return Estimate(value, 0.0, 1.0)
    by_deal, centre, of_a_win, of_a_loss = np.zeros(max(map(len, columns))), 0.0, 0.0, 0.0
    for column in columns:
        deals = len(column)
        own, weight = (column.sum() + added / 2) / (deals + added), 1 / (deals + added)
        by_deal[:deals] += weight * (column - own) * math.sqrt(deals / (deals - 1))
        centre, of_a_win, of_a_loss = (
            centre + own,
            of_a_win + weight * (1 - own),
            of_a_loss + weight * own,
        )
    half = student(fewest - 1) * math.sqrt(
        by_deal @ by_deal + added / 2 * (of_a_win**2 + of_a_loss**2)
    )
    low, high = (float(end) / len(columns) for end in (centre - half, centre + half))
    return Estimate(value, max(0.0, low), min(1.0, high))


def mean(samples: ArrayLike) -> Estimate:
    """With Student's interval, which is endless for a single sample."""
    values = _samples("samples", samples)
    return Estimate(float(values.mean()), *mean_interval(values))


def rate(shares: ArrayLike, players: int = 2) -> Estimate:
    """The mean of values from 0 to 1, with the interval that the arena gives a win rate.

    Args:
        players: for a column of an arena's `wins`, the size of its table.
    """
    values = _samples("shares", shares)
    if values.min() < 0 or values.max() > 1:
        raise ValueError("shares must be from 0 to 1")
    players = whole_number("players", players, 2, _MOST_PLAYERS)
    return Estimate(float(values.mean()), *rate_interval(values, players))


def across_seeds(runs: Sequence[Estimate], limits: tuple[float, float] = _ENDLESS) -> Estimate:
    """The mean of several runs that were all measured on the same deals.

    The runs' spread shows the luck of the seeds, but not the luck of the deals that they share.
    That is at most the mean reach of their own intervals. The two are added in squares.
    """
    seeds = mean([run.value for run in runs])
    half = seeds.high - seeds.value
    down = math.hypot(half, np.mean([run.value - run.low for run in runs]))
    up = math.hypot(half, np.mean([run.high - run.value for run in runs]))
    low, high = max(limits[0], seeds.value - down), min(limits[1], seeds.value + up)
    return Estimate(seeds.value, low, high)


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
    error = float(np.linalg.norm(weights * (ys - value * xs) / (1 - leverage)))
    weighty = (weights**2).sum() ** 2 / (weights**4).sum()  # about how many samples decide it
    half = student(min(len(xs) - 2, weighty)) * error
    return Estimate(value, value - half, value + half)


def plot(axes: Any, x: Iterable[Any], estimates: Iterable[Estimate], **style: Any) -> None:
    """Draw estimates with their intervals on matplotlib axes. The style goes to `axes.plot`."""
    places, listed = list(x), list(estimates)
    (line,) = axes.plot(places, [e.value for e in listed], **{"marker": "o", **style})
    axes.vlines(places, [e.low for e in listed], [e.high for e in listed], color=line.get_color())
