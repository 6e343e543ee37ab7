"""Measure self-play on a GPU beside the same machine's processor, into results/gpu.json.

    python benchmarks/gpu.py [GAME]

Each row is one short run. It needs a CUDA device, and an idle machine.
"""

import os
import sys
import tempfile

import torch

from common import save
from paynme_env import GAMES
from paynme_training import Settings, train

SECONDS, CORES = 5, len(os.sched_getaffinity(0))
WIDTHS = 32, 256
LARGE = {"num_envs": 2**15, "rollout_steps": 16, "batch_size": 2**14}
WAYS = {
    "one core": {"workers": 1},
    "gpu": {"device": "cuda"},
    "gpu, large": {"device": "cuda", "threads": CORES, "precision": "high", **LARGE},
}


def steps_a_second(rules, **settings):
    how = {"opponent": "self", "minutes": SECONDS / 60, "evaluations": 1, "eval_deals": 2}
    with tempfile.TemporaryDirectory() as folder:
        run = train(Settings(rules=rules, **how, **settings), folder, progress=False)
        return run.steps / run.seconds


def main(game="pay-me"):
    rules = GAMES[game]()
    steps_a_second(rules, **WAYS["gpu"])  # CUDA loads its own kernels
    for width in WIDTHS:
        steps = {name: steps_a_second(rules, width=width, **way) for name, way in WAYS.items()}
        print(game, width, steps, flush=True)
        found = {"game": game, "width": width, "steps": steps, "gpu": torch.cuda.get_device_name()}
        save("gpu", f"{game} {width}", found)


if __name__ == "__main__":
    main(*sys.argv[1:])
