"""A result's figures as tables for people, as CSV and as a picture."""

import csv
import dataclasses
import io
import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paynme_agents.arena._figures import NO_BOUND
from paynme_agents.registry import is_built_in
from paynme_env import Rules, rules_from_dict
from paynme_env._util.files import replacing
from paynme_env._util.imports import require
from paynme_env._util.text import printable, table_lines, text_width
from paynme_env.records import Identity

Summary = dict[str, Any]  # `Result.to_dict()`

_FIGURES = ("win_rate", "ahead_rate", "margin", "adjusted_margin", "rating")
_IDENTITY = [field.name for field in dataclasses.fields(Identity)]
_WIDEST_CROSS_TABLE = 120  # columns; a wider one is headed by numbers in place of names


def labels(summary: Summary) -> list[str]:
    """What people see. A built-in agent that was given no other name shows its version."""
    return _distinct(
        agent["full_name"] if agent["name"] == source and is_built_in(source) else agent["name"]
        for agent, source in zip(summary["agents"], summary["sources"], strict=True)
    )


def _distinct(given: Iterable[str]) -> list[str]:
    """The names, with nothing that a terminal would act on, and no two alike."""
    names = [printable(name) for name in given]
    return [
        f"{name} #{names[: i + 1].count(name)}" if names.count(name) > 1 else name
        for i, name in enumerate(names)
    ]


def _changes(rules: Rules, preset: Mapping[str, Any]) -> list[str]:
    usual, written = (
        type(rules)(rules.players, **preset),
        dataclasses.asdict(rules) | rules.to_dict(),
    )
    names = (field.name for field in dataclasses.fields(rules))
    return [f", {n}={written[n]}" for n in names if getattr(rules, n) != getattr(usual, n)]


def table_title(rules: Rules) -> str:
    nearest = {rules.title: _changes(rules, {})}
    nearest |= {
        rules._preset_title(name): _changes(rules, own) for name, own in rules.presets.items()
    }
    game, changed = min(nearest.items(), key=lambda named: len(named[1]))
    return f"{game}, {rules.players} players{''.join(changed)}"


def title(summary: Summary) -> str:
    deals, planned = summary["deals"], summary["planned_deals"]
    played = f"{deals:,}" if deals == planned else f"{deals:,} of {planned:,}"
    return (
        f"{table_title(rules_from_dict(summary['rules']))}: "
        f"{played} duplicate deal{'s' * (planned != 1)}, seed {summary['seed']}"
    )


def cross_table_title(summary: Summary) -> str:
    verb = "wins against" if summary["rules"]["players"] == 2 else "finishes ahead of"
    return f"How often the row {verb} the column"


def _names_and_figures(rows: Sequence[Sequence[str]]) -> list[str]:
    return table_lines(rows, "<" + ">" * (len(rows[0]) - 1))


def interval_of_rate(row: Summary, name: str) -> str:
    low, high = row[f"{name}_ci"]
    return f"{row[name]:.1%} [{100 * low:.1f}, {100 * high:.1f}]"


def signed_interval(row: Summary, name: str, digits: int = 1) -> str:
    value, low, high = (f"{number:+z.{digits}f}" for number in (row[name], *row[f"{name}_ci"]))
    return f"{value} [{low}, {high}]"


def _rating(row: Summary) -> str:
    ends = [end * math.inf if abs(end) == NO_BOUND else end for end in row["rating_ci"]]
    return signed_interval(row | {"rating_ci": ends}, "rating", 0)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{seconds * scale:.1f} {unit}"


def _standings(summary: Summary) -> list[str]:
    adjusted, rated = summary["luck"], len(summary["agents"]) > 2
    forgiving = summary["on_fault"] != "stop"
    rows = [
        ["agent", "matches", "wins", "margin"]
        + ["luck-adjusted"] * adjusted
        + ["rating"] * rated
        + ["faults"] * forgiving
        + ["per move"]
    ]
    for index, (label, agent) in enumerate(zip(labels(summary), summary["agents"], strict=True)):
        row = [
            label,
            f"{agent['matches']:,}",
            interval_of_rate(agent, "win_rate"),
            signed_interval(agent, "margin"),
        ]
        if adjusted:
            row.append(signed_interval(agent, "adjusted_margin"))
        if rated:
            row.append("0 (fixed)" if index == summary["anchor"] else _rating(agent))
        if forgiving:
            row.append(f"{agent['faults']:,}")
        rows.append([*row, _duration(agent["seconds_per_move"])])
    return _names_and_figures(rows)


def _cross_table(summary: Summary) -> list[str]:
    names = labels(summary)
    cells = [["-"] * len(names) for _ in names]
    for pair in summary["pairs"]:
        cells[pair["agent"]][pair["opponent"]] = interval_of_rate(pair, "ahead_rate")
    rows = [[name, *row] for name, row in zip(names, cells, strict=True)]
    lines = _names_and_figures([["", *names], *rows])
    if max(map(text_width, lines)) > _WIDEST_CROSS_TABLE:
        numbers = [str(number) for number in range(1, len(names) + 1)]
        rows = [[f"{i}. {n}", *row] for i, n, row in zip(numbers, names, cells, strict=True)]
        lines = _names_and_figures([["", *numbers], *rows])
    return ["", f"{cross_table_title(summary)}:", *lines]


def tables(summary: Summary) -> str:
    if not summary["deals"]:
        return title(summary)
    lines = [f"{title(summary)}; [95% intervals]", "", *_standings(summary)]
    return "\n".join(lines + (_cross_table(summary) if len(summary["agents"]) > 2 else []))


def _no_formula(text: str) -> str:
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def as_csv(summary: Summary) -> str:
    """A row for each agent, with no opponent, and then a row for each ordered pair."""
    names = [_no_formula(name) for name in _distinct(row["name"] for row in summary["agents"])]
    figures = [f"{name}{end}" for name in _FIGURES for end in ("", "_low", "_high")]
    columns = ["version", "agent", "opponent", "matches", *figures, "seconds_per_move"]
    rows = [row | {"agent": name} for name, row in zip(names, summary["agents"], strict=True)]
    if any(row["paynme_version"] for row in rows):  # the first release's results have none
        columns += [*_IDENTITY, "faults"]
        for row in rows:
            row |= {name: _no_formula(printable(row[name] or "")) for name in _IDENTITY}
    rows += [
        row | {"agent": names[row["agent"]], "opponent": names[row["opponent"]]}
        for row in summary["pairs"]
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for row in rows:
        for name in _FIGURES:
            row[f"{name}_low"], row[f"{name}_high"] = row.get(f"{name}_ci") or (None, None)
        writer.writerow(row | {"version": summary["version"]})
    return text.getvalue()


# The picture:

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


def _draw_standings(panels: Any, summary: Summary, order: list[int]) -> None:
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


def _draw_cross_table(axes: Any, summary: Summary, order: list[int], names: list[str]) -> None:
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
    _draw_standings(panels, summary, order)
    for axes in panels:
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.set_yticks(range(len(names)), names, parse_math=False)
        axes.tick_params(labelleft=axes is panels[0])
    if many:
        _draw_cross_table(figure.add_subplot(grid[1, :]), summary, order, names)
    if path is not None:
        with replacing(path) as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in any script will do
            figure.savefig(file, format=kind, dpi=130)
    return figure
