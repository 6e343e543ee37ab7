"""Runs the PPO scripts in training/examples, into results/examples.json and a picture.

Each trains for two minutes on one core. Name some to run only those.
"""

import argparse
import dataclasses
import runpy

from matplotlib.figure import Figure

from common import ROOT, SEED, load, own_figures, save
from paynme_agents import arena
from paynme_env._util.files import replacing

FOLDER = ROOT / "training" / "examples"
EXAMPLES = {path.stem: path for path in sorted(FOLDER.glob("*_ppo.py"))}
IMAGE = ROOT / "docs" / "images" / "examples.png"
MINUTES, EVALUATIONS, DEALS = 2, 8, 2000


def measure(name, deals=DEALS, **changes):
    script = runpy.run_path(str(EXAMPLES[name]))
    settings = script["Settings"](**{"minutes": MINUTES, "evaluations": EVALUATIONS} | changes)
    factory, curve = script["train"](settings)
    result = arena.play([factory, "greedy"], script["RULES"], deals, SEED, luck=False)
    return {"settings": dataclasses.asdict(settings), "curve": curve, **own_figures(result)}


def draw(entries, path):
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, own in entries.items():
        seconds = [point["seconds"] for point in own["curve"]]
        low, high = ([100 * point["win_rate_ci"][end] for point in own["curve"]] for end in (0, 1))
        rates = [100 * point["win_rate"] for point in own["curve"]]
        (line,) = axes.plot(seconds, rates, ".-", label=f"{name}.py")
        axes.fill_between(seconds, low, high, color=line.get_color(), alpha=0.12, linewidth=0)
    axes.set(xlabel="seconds of training on one core", ylabel="matches won against greedy (%)")
    axes.set_xlim(left=0)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(EXAMPLES))
    names = parser.parse_args().names or list(EXAMPLES)
    if unknown := set(names) - EXAMPLES.keys():
        parser.error(f"there is no example {min(unknown)}: choose from {', '.join(EXAMPLES)}")
    for name in names:
        save("examples", name, measure(name))
        draw(load("examples"), IMAGE)
