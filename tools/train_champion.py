"""Train a game's `champion-v1`, and put its weights into the package.

    python tools/train_champion.py GAME FOLDER

Each stage is a run in FOLDER, and starts from the one before. Given the same FOLDER again, it goes
on from the last checkpoint. Pay Me ends with paired play-outs, which keep no checkpoint.

Another processor, or other versions than those of constraints.txt, may round differently, and so
give other weights.
"""

import argparse
from pathlib import Path

from paired_play_outs import improved
from paynme_agents._core.profile import PROFILES
from paynme_agents.trained import TrainedPolicy
from paynme_env import GAMES
from paynme_training import Settings, resume, train

SHARED = {"reward": "match", "num_envs": 1024, "rollout_steps": 64, "batch_size": 4096}
SHARED |= {"doubt": 0.0, "evaluations": 4, "eval_deals": 50}
RUMMY = {"also": ("players=4",), "steps": 50_000_000, "eval_against": ("champion-v0",)}
STAGES = {
    "rummy": [
        {
            **RUMMY,
            "init": "champion-v0",
            "opponent": (*["self"] * 8, "champion-v0", "expert-v0"),
            "also_share": 0.125,
            "learning_rate": 0.002,
            "entropy": 0.04,
            "gae_lambda": 0.95,
        },
        {
            **RUMMY,
            "opponent": (*["self"] * 6, *["champion-v0"] * 2, *["expert-v0"] * 2, "greedy"),
            "also_share": 0.0625,
            "learning_rate": 0.0015,
            "entropy": 0.025,
            "gae_lambda": 0.9,
        },
    ],
    "pay-me": [
        {
            "init": "champion-v0",
            "opponent": ("self", "self", "self", "greedy"),
            "also": ("players=4", "game=three-thirteen"),
            "steps": 22_000_000,
            "learning_rate": 0.0008,
            "entropy": 0.004,
            "gae_lambda": 0.6,
            "batch_size": 8192,
        }
    ],
    "gin": [
        {
            "width": 48,
            "learning_rate": 0.003,
            "entropy": 0.03,
            "opponent": (*["self"] * 6, "greedy", "expert-v0"),
            "steps": 45_000_000,
            "eval_against": ("expert-v0",),
        }
    ],
}
LAST_STEPS = {"pay-me": [improved]}  # each takes a policy, and gives a better one


def trained(game, folder):
    start = {}
    for number, stage in enumerate(STAGES[game], 1):
        settings = Settings(rules=GAMES[game](), **SHARED | start | stage)
        out = folder / f"stage-{number}"
        run = resume(out) if out.exists() else train(settings, out)
        start = {"init": run.folder}
    policy = TrainedPolicy.load(run.folder)
    for step in LAST_STEPS.get(game, ()):
        policy = step(policy)
    return policy


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game", choices=list(STAGES))
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    policy = trained(arguments.game, arguments.folder)
    policy.save(PROFILES[arguments.game].folder / "champion-v1.safetensors")


if __name__ == "__main__":
    main()
