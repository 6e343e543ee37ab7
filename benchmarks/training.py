"""Train with the default settings, and measure what comes of it on seeds that training never used.

    python benchmarks/training.py demo|rummy|pay-me-response|rummy-response|curves FOLDER

A run that FOLDER holds already is measured as it is.
"""

import argparse
from pathlib import Path

from strength import SEED, figures

from paynme_agents import arena
from paynme_env import RummyRules
from paynme_training import Run, Settings, resume_seeds, train, train_seeds
from paynme_training.curves import plot_runs

RESPONSE = {"init": "champion", "opponent": "champion", "minutes": 20}
TIMED = {  # settings, opponents, deals
    "demo": (Settings(minutes=2), ("random", "greedy"), 2000),
    "rummy": (Settings(rules=RummyRules(), minutes=10), ("random", "greedy"), 1000),
    "pay-me-response": (Settings(**RESPONSE), ("champion",), 4000),
    "rummy-response": (Settings(rules=RummyRules(), **RESPONSE), ("champion",), 1000),
}


def timed(folder, settings, opponents, deals):
    run = Run(folder) if folder.exists() else train(settings, folder)
    share = run.to_dict()["environment_seconds"] / run.seconds
    print(
        f"{run.steps:,} steps in {run.seconds:.0f} s, {share:.1%} in games, opponent and features"
    )
    for opponent in opponents:
        result = arena.play([folder, opponent], settings.rules, deals, SEED, luck=False)
        print(f"against {opponent}, {deals} deals: {figures(result.to_dict()['agents'][0])}")


def curves(folder):
    groups = {}
    for policy in ("cards", "mlp"):
        settings, out = Settings(policy=policy, steps=1_000_000, seed=SEED), folder / policy
        result = resume_seeds(out) if out.exists() else train_seeds(settings, out, 3)
        groups[policy] = result.runs
        print(f"{policy}, mean of three seeds: {figures(result.to_dict())}")
    plot_runs(groups, Path(__file__).parents[1] / "docs/images/learning_curves.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=[*TIMED, "curves"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.what == "curves":
        curves(arguments.folder)
    else:
        timed(arguments.folder, *TIMED[arguments.what])
