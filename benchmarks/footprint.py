"""Measure what `paynme bench` leaves out: large batches, memory and start-up. Linux only."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from paynme_agents.speed import _table as table
from paynme_agents.speed import _work as work
from paynme_env import GAMES
from paynme_env._kit.engine import compiled

SEED, STEPS = 1_000_000_000, 100_000_000
FIRST_STEP = """
import numpy, paynme_env
env = paynme_env.BatchEnv(paynme_env.GAMES[{!r}](), 4096)
env.reset(0)
env.step(numpy.zeros(4096, int))
"""


def resident_megabytes():
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def seconds_to_first_step(game, cache):
    start = time.perf_counter()
    command = [sys.executable, "-c", FIRST_STEP.format(game)]
    subprocess.run(command, env=os.environ | {"PAYNME_CACHE_DIR": cache}, check=True)
    return time.perf_counter() - start


def main():
    for game, kind in GAMES.items():
        rules = kind()
        print(f"{rules.title}: a game's state takes {compiled(rules).engine.state.itemsize} bytes")
        batches = {size: work.batch_steps(rules, "random", SEED, size) for size in (4096, 65_536)}
        small, large = (1e9 / rate for rate in table.median_rates(batches, 7, 0.5).values())
        print(
            f"  {small:.0f} ns a step at 4,096 games, {large:.0f} at 65,536: {large / small:.2f}×"
        )

        batch, steps = batches[4096], 0
        del batches
        before = resident_megabytes()
        while steps < STEPS:
            steps += batch()
        print(f"  {before:.1f} MB resident, and {resident_megabytes():.1f} after {steps:,} steps")

        with tempfile.TemporaryDirectory() as cache:
            cold = seconds_to_first_step(game, cache)
            warm = statistics.median(seconds_to_first_step(game, cache) for _ in range(5))
        print(f"  a new process takes {cold:.1f} s to its first step cold, {warm:.2f} s warm")


if __name__ == "__main__":
    main()
