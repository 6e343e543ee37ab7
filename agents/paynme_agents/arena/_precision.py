"""Sizes a run from a pilot. The pilot's deals are thrown away, so the size cannot bias the run."""

import dataclasses
import math
import numbers
from collections.abc import Sequence
from typing import Any

from paynme_agents.arena._plan import BLOCK, MAX_MATCHES, Plan
from paynme_agents.arena._run import Run, Running
from paynme_agents.base import Factory
from paynme_env._kit.checks import shown

PILOT_DEALS = 3 * BLOCK
PRECISION_FIGURES = ("win_rate", "margin", "adjusted_margin")
_SPARE = 1.2  # a pilot's variance is itself uncertain, by about a tenth


def _check(plan: Plan, precision: Any, figure: Any) -> None:
    if not isinstance(figure, str) or figure not in PRECISION_FIGURES:
        raise ValueError(
            f"precision_of must be one of {', '.join(PRECISION_FIGURES)}, not {shown(figure)}"
        )
    if figure == "adjusted_margin" and not plan.luck:
        raise ValueError("there is no adjusted margin when the luck adjustment is switched off")
    if isinstance(precision, bool) or not isinstance(precision, numbers.Real):
        raise ValueError(f"precision must be a number, not {shown(precision)}")
    low, high = (1e-5, 0.5) if figure == "win_rate" else (1e-3, 1e5)
    if precision < low or not precision <= high:  # NaN is refused too
        example = ": 0.01 is ±1 point of win rate" if figure == "win_rate" else " points"
        raise ValueError(f"precision must be from {low:g} to {high:g}{example}")


def sized(
    plan: Plan, factories: Sequence[Factory], how: Running, precision: float, figure: str
) -> Plan:
    """The plan with enough deals for the intervals of every agent and pair to be ±`precision`."""
    _check(plan, precision, figure)
    if plan.block != BLOCK:
        raise ValueError(
            f"a pilot would throw away {PILOT_DEALS} of a slow agent's deals: give deals instead"
        )
    pilot = dataclasses.replace(
        plan, deals=PILOT_DEALS, luck=figure == "adjusted_margin", pilot=True
    )
    summary = (
        Run(pilot, factories, dataclasses.replace(how, out=None, record=None)).finish().to_dict()
    )
    intervals = [agent[f"{figure}_ci"] for agent in summary["agents"]]
    if len(plan.tables) > 1:
        paired = "ahead_rate" if figure == "win_rate" else figure
        intervals += [pair[f"{paired}_ci"] for pair in summary["pairs"]]
    half = max(high - low for low, high in intervals) / 2
    # Where every deal comes out alike, an interval narrows with the deals, not with their root.
    needed = _SPARE * PILOT_DEALS * max((half / precision) ** 2, half / precision)
    deals = BLOCK * max(1, math.ceil(needed / BLOCK))
    if deals * len(plan.tables) * plan.rules.players > MAX_MATCHES:
        raise ValueError(
            f"a precision of {precision:g} needs about {deals:,} deals, "
            f"which is over the limit of {MAX_MATCHES:,} matches"
        )
    return dataclasses.replace(plan, deals=deals)
