"""Measures large batches and memory, into results/speed.json. Linux only."""

import os
from pathlib import Path

from common import SEED, save
from paynme_agents.speed import batch_steps, median_rates
from paynme_env import GAMES
from paynme_env.rules import compiled

STEPS = 30_000_000


def resident_megabytes():
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def footprint(rules):
    batches = {size: batch_steps(rules, "random", SEED, size) for size in (4096, 65_536)}
    small, large = median_rates(batches, 7, 0.3).values()
    batch, steps = batches[4096], 0
    del batches
    before = resident_megabytes()
    while steps < STEPS:
        steps += batch()
    return {
        "large_batch_cost": small / large,
        "state_bytes": compiled(rules).engine.state.itemsize,
        "steps": STEPS,
        "megabytes_grown": resident_megabytes() - before,
    }


if __name__ == "__main__":
    for game, kind in GAMES.items():
        figures = footprint(kind())
        save("speed", f"{game} footprint", figures)
        print(game, figures)
