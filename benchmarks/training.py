"""Train with the default settings, and measure what comes of it on seeds that training never used.

    python benchmarks/training.py pay-me|rummy|gin|own|curves FOLDER

The figures go to results/training.json. A run that FOLDER holds already is measured as it is.
"""

import argparse
import sys
from pathlib import Path

from common import ROOT, SEED, own_figures, save
from paynme_agents import arena
from paynme_env import GinRules, RummyRules
from paynme_training import Run, Settings, resume_seeds, train, train_seeds
from paynme_training.curves import plot_runs

TIMED = {  # the settings, and the deals against `greedy`
    "pay-me": (Settings(minutes=1), 4000),
    "rummy": (Settings(rules=RummyRules(), minutes=1), 1000),
    "gin": (Settings(rules=GinRules(), minutes=1), 2000),
}


def timed(name, folder):
    settings, deals = TIMED[name]
    run = Run(folder) if folder.exists() else train(settings, folder)
    result = arena.play([folder, "greedy"], settings.rules, deals, SEED, luck=False)
    share = run.to_dict()["environment_seconds"] / run.seconds
    figures = {"minutes": settings.minutes, "steps": run.steps, "environment_share": share}
    save("training", name, figures | own_figures(result))


def own_network(folder):
    """The manual's example, as it stands there."""
    page = (ROOT / "docs/own-network.md").read_text(encoding="utf-8")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "my_nets.py").write_text(page.split("```python\n")[1].split("```")[0])
    sys.path.append(str(folder))
    settings, out = Settings(policy="my_nets:Net", opponent="self"), folder / "run"
    run = Run(out) if out.exists() else train(settings, out)
    result = arena.play([f"{out}@my_nets:Net", "greedy"], settings.rules, 1000, SEED, luck=False)
    save("training", "own network", {"seconds": run.seconds} | own_figures(result))


def curves(folder):
    groups = {}
    for policy in ("cards", "mlp"):
        settings, out = Settings(policy=policy, steps=1_000_000, seed=SEED), folder / policy
        result = resume_seeds(out) if out.exists() else train_seeds(settings, out, 3)
        groups[policy] = result.runs
        figures = {name: value for name, value in result.to_dict().items() if name != "runs"}
        save("training", f"curves {policy}", figures | {"seeds": 3, "steps": settings.steps})
    plot_runs(groups, ROOT / "docs/images/learning_curves.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=[*TIMED, "own", "curves"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.what == "curves":
        curves(arguments.folder)
    elif arguments.what == "own":
        own_network(arguments.folder)
    else:
        timed(arguments.what, arguments.folder)
