"""Draw docs/images/speed.png: `paynme bench --json | python benchmarks/speed_chart.py`."""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

from paynme_agents.speed._table import STEPS

if __name__ == "__main__":
    rows = [row for row in json.load(sys.stdin) if STEPS in (row["work"], row["peer"])]
    rows.sort(key=lambda row: row["per_second"])
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    colours = ["C0" if row["target"] else "0.6" for row in rows]
    names = [row["work"].replace(" steps", ", gin rummy") for row in rows]
    bars = axes.barh(names, [row["per_second"] for row in rows], color=colours, log=True)
    axes.bar_label(bars, [f"{row['ratio'] or 1:.3g}×" for row in rows], padding=3)
    axes.set(xlabel="steps per second on one core (log scale), and the ratio to OpenSpiel")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(Path(__file__).parents[1] / "docs/images/speed.png", dpi=110)
