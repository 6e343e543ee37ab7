"""A run's progress: its bar in the terminal, and its learning curves."""

import contextlib
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from tqdm import tqdm

from paynme_env._util.files import replacing
from paynme_env._util.imports import require
from paynme_training.runs import Run

_LINE_SECONDS = 15  # the least time between two lines in a pipe


class Bar(tqdm):
    """A bar in a terminal or a notebook. A pipe or a file gets a plain line now and then.

    The work goes on if the stream goes away: under `2>&1 | tee log`, the signal that asks for a
    checkpoint also ends the reader.
    """

    def __init__(self, *given: Any, **named: Any) -> None:
        in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        self._is_live = in_notebook or bool(sys.stderr and sys.stderr.isatty())
        self._line_due = 0.0
        characters = None if self._is_live else " #"
        super().__init__(*given, leave=self._is_live, ascii=characters, **named)

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        with contextlib.suppress(OSError):
            if self._is_live:
                return super().display(msg, pos)
            if msg is None and (elapsed := self.format_dict["elapsed"]) >= self._line_due:
                self._line_due = elapsed + max(_LINE_SECONDS, elapsed / 10)
                print(self, file=self.fp, flush=True)
        return False

    def close(self) -> None:
        with contextlib.suppress(OSError):
            super().close()


_PANELS = (("win_rate", "matches won against {} (%)", 100), ("margin", "margin (points)", 1))


def plot_runs(
    groups: Mapping[str, Sequence[Run]], path: str | os.PathLike[str] | None = None
) -> Any:
    """Each run's evaluations with their 95% intervals, one colour for each group.

    Runs with `eval_exact` add a panel for their exploitability.

    Returns the matplotlib figure, and writes it as a PNG if given a path.
    """
    has_exact = any(run.exact_evaluations for runs in groups.values() for run in runs)
    size = 4.5 * (len(_PANELS) + has_exact), 3.4
    figure = require("matplotlib.figure", "train").Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(_PANELS) + has_exact)
    opponents = (run.settings.eval_against[0] for runs in groups.values() for run in runs)
    against = " or ".join(dict.fromkeys(opponents))
    for axes, (name, label, scale) in zip(panels, _PANELS, strict=False):
        for index, (group, runs) in enumerate(groups.items()):
            for place, run in enumerate(runs):
                millions = [evaluation.steps / 1e6 for evaluation in run.evaluations]
                middle = [scale * getattr(e, name) for e in run.evaluations]
                low, high = (
                    [scale * getattr(e, f"{name}_ci")[end] for e in run.evaluations]
                    for end in (0, 1)
                )
                legend = group.replace("$", r"\$") if place == 0 else None
                axes.plot(millions, middle, ".-", color=f"C{index}", label=legend)
                axes.fill_between(millions, low, high, color=f"C{index}", alpha=0.12, linewidth=0)
        axes.set(xlabel="million moves", ylabel=label.format(against.replace("$", r"\$")))
        axes.grid(alpha=0.3)
    if len(groups) > 1:
        axes.legend()
    if has_exact:
        _plot_exploitability(panels[-1], groups)
    if path is not None:
        with replacing(path) as file:
            figure.savefig(file, format="png", dpi=110)
    return figure


def _plot_exploitability(axes: Any, groups: Mapping[str, Sequence[Run]]) -> None:
    for name, style in ("mixed", ".-"), ("best_move", ".--"):
        for index, runs in enumerate(groups.values()):
            for run in runs:
                millions = [own.steps / 1e6 for own in run.exact_evaluations]
                points = [getattr(own, name) for own in run.exact_evaluations]
                axes.plot(millions, points, style, color=f"C{index}")
        axes.plot([], [], style, color="grey", label=name.replace("_", " "))
    axes.set(xlabel="million moves", ylabel="exploitability (points)", ylim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend()
