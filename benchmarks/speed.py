"""Measures what `paynme bench` does, into results/speed.json, and draws docs/images/speed.png.

Run it on an idle machine.
"""

import dataclasses
import sys

from matplotlib.figure import Figure

from common import ROOT, SEED, save
from paynme_agents.speed import STEPS, measure

RUNS, SECONDS = 15, 0.15


def draw(rows):
    rows = sorted((r for r in rows if STEPS in (r.work, r.peer)), key=lambda row: row.per_second)
    figure = Figure(figsize=(8, 0.9 + 0.3 * len(rows)), layout="constrained")
    axes = figure.subplots()
    colours = ["C0" if row.target else "0.6" for row in rows]
    names = [row.work.replace(" steps", ", gin rummy") for row in rows]
    bars = axes.barh(names, [row.per_second for row in rows], color=colours, log=True)
    axes.bar_label(bars, [f"{row.ratio or 1:.3g}×" for row in rows], padding=3)
    axes.set(xlabel="steps per second on one core (log scale), and the ratio to OpenSpiel")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs/images/speed.png", dpi=110)


if __name__ == "__main__":
    rows = measure(RUNS, SECONDS, SEED, progress=sys.stderr.isatty())
    figures = {"runs": RUNS, "seconds": SECONDS, "rows": [dataclasses.asdict(row) for row in rows]}
    save("speed", "bench", figures)
    draw(rows)
    for row in rows:
        if row.target and row.ratio < row.target:
            print(f"MISSED: {row.work} is {row.ratio:.3g}×; the target is {row.target:g}×")
