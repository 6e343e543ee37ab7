"""Train a game's `champion-v1`, and put its weights into the package.

    python tools/train_champion.py GAME FOLDER

Given the same FOLDER again, it goes on from the last checkpoint.
"""

import argparse
from pathlib import Path

from paynme_agents._profile import PROFILES
from paynme_agents.trained import TrainedPolicy
from paynme_env import GAMES
from paynme_training import Settings, resume, train

SHARED = {"rollout_steps": 64, "batch_size": 4096, "evaluations": 5, "eval_deals": 200}
RECIPES = {
    "rummy": {
        "init": "champion-v0",
        "opponent": (*["self"] * 8, "champion-v0", "expert-v0"),
        "also": ("players=4",),
        "also_share": 0.125,
        "reward": "match",
        "steps": 50_000_000,
        "learning_rate": 0.002,
        "entropy": 0.04,
        "eval_against": ("champion-v0",),
    },
    "pay-me": {
        "init": "champion-v0",
        "opponent": ("self", "self", "self", "greedy"),
        "also": ("players=4", "game=three-thirteen"),
        "reward": "match",
        "steps": 22_000_000,
        "learning_rate": 0.0008,
        "entropy": 0.004,
        "gae_lambda": 0.6,
        "batch_size": 8192,
        "evaluations": 2,
    },
    "gin": {
        "opponent": (*["self"] * 6, "greedy", "expert-v0"),
        "reward": "match",
        "steps": 45_000_000,
        "eval_against": ("expert-v0",),
    },
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game", choices=list(RECIPES))
    parser.add_argument("folder", type=Path)
    game, folder = vars(parser.parse_args()).values()
    settings = Settings(rules=GAMES[game](), **SHARED | RECIPES[game])
    run = resume(folder) if folder.exists() else train(settings, folder)
    TrainedPolicy.load(run.folder).save(PROFILES[game].folder / "champion-v1.safetensors")


if __name__ == "__main__":
    main()
