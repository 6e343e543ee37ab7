"""A result's figures as a picture."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from paynme_agents.arena._ratings import NO_BOUND
from paynme_agents.arena._text import Summary, cross_table_title, labels, title
from paynme_env._kit.checks import require
from paynme_env._kit.files import replacing

_KINDS = ("png", "svg", "pdf")
_RAW, _ADJUSTED, _FAINT = "#1f5fa8", "#d9730d", "#999999"
_LONGEST_LABEL = 32


def check_plot_path(path: str | os.PathLike[str]) -> str:
    """The kind of picture that a file's name asks for, if it can be drawn."""
    require("matplotlib", "notebooks")
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in _KINDS:
        raise ValueError(f"a plot's name must end in .{', .'.join(_KINDS)}, unlike {path}")
    return kind


def _intervals(axes: Any, rows: list[Summary], name: str, scale: float = 1, **style: Any) -> None:
    heights = np.arange(len(rows)) + style.pop("shift", 0)
    low, high = scale * np.array([row[f"{name}_ci"] for row in rows]).T
    axes.hlines(heights, low, high, color=style["color"], linewidth=2)
    axes.plot([scale * row[name] for row in rows], heights, "o", markersize=4, **style)


def _standings(panels: Any, summary: Summary, order: list[int]) -> None:
    rows = [summary["agents"][agent] for agent in order]
    _intervals(panels[0], rows, "win_rate", 100, color=_RAW)
    _intervals(panels[1], rows, "margin", color=_RAW, label="raw", shift=-0.1 * summary["luck"])
    if summary["luck"]:
        _intervals(panels[1], rows, "adjusted_margin", color=_ADJUSTED, label="adjusted", shift=0.1)
        panels[1].legend(fontsize="small")
    if len(panels) > 2:
        _intervals(panels[2], rows, "rating", color=_RAW)
        marks = [mark for row in rows for mark in (row["rating"], *row["rating_ci"])]
        bounded = [mark for mark in marks if abs(mark) != NO_BOUND]
        room = 1 + np.ptp(bounded) / 10  # an open interval runs off the panel
        panels[2].set_xlim(min(bounded) - room, max(bounded) + room)
    names = "Matches won (%)", "Margin (points a match)", "Rating (Elo scale)"
    for axes, name, level in zip(
        panels, names, (100 / summary["rules"]["players"], 0, 0), strict=False
    ):
        axes.set_xlabel(name)
        axes.axvline(level, color=_FAINT, linewidth=0.8, zorder=0)
        axes.grid(axis="y", color=_FAINT, alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)


def _cross_table(axes: Any, summary: Summary, order: list[int], names: list[str]) -> None:
    rates = np.full((len(order), len(order)), np.nan)
    for pair in summary["pairs"]:
        rates[order.index(pair["agent"]), order.index(pair["opponent"])] = 100 * pair["ahead_rate"]
    axes.imshow(rates, cmap="RdBu", vmin=0, vmax=100, aspect="auto")
    for row, column in np.argwhere(~np.isnan(rates)):
        colour = "white" if abs(rates[row, column] - 50) > 30 else "black"
        axes.text(column, row, f"{rates[row, column]:.1f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=20, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_title(f"{cross_table_title(summary)} (%)", fontsize="medium")
    axes.spines[:].set_visible(False)


def plot(summary: Summary, path: str | os.PathLike[str] | None) -> Any:
    kind = None if path is None else check_plot_path(path)
    if not summary["deals"]:
        raise ValueError("there is nothing to plot: no deal has been played at every table")
    agents = summary["agents"]
    order = sorted(range(len(agents)), key=lambda agent: -agents[agent]["rating"])
    names = [labels(summary)[agent] for agent in order]
    names = [n if len(n) <= _LONGEST_LABEL else "…" + n[1 - _LONGEST_LABEL :] for n in names]
    many, height = len(agents) > 2, 1.3 + 0.4 * len(agents)

    size = max(10, 2 + 0.5 * len(agents)), height * (1 + many) + 0.3
    figure = require("matplotlib.figure", "notebooks").Figure(size, layout="constrained")
    figure.suptitle(f"{title(summary)}; 95% intervals", parse_math=False, wrap=True)
    grid = figure.add_gridspec(1 + many, 2 + many)
    panels = [figure.add_subplot(grid[0, column]) for column in range(2 + many)]
    _standings(panels, summary, order)
    for axes in panels:
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.set_yticks(range(len(names)), names, parse_math=False)
        axes.tick_params(labelleft=axes is panels[0])
    if many:
        _cross_table(figure.add_subplot(grid[1, :]), summary, order, names)
    if path is not None:
        with replacing(path) as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in any script will do
            figure.savefig(file, format=kind, dpi=130)
    return figure
