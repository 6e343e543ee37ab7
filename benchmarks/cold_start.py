"""Measure the processor time of a first command, with an empty kernel cache and then a full one.

With --compilers, compare the kernels under paynme's compiler and under `numba.njit` instead.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from common import ROOT, save

COMMANDS = (
    "arena greedy random --deals 2 --no-luck",
    "hint JK 2S 8H --round 1 --face-up 3D",
)
COMPILERS = ("paynme", "widened", "plain")  # see under_compiler.py
TIME_PER_MOVE = re.compile(r" +[\d.,]+ [num]?s$")


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_python(arguments: list[str], checkout: Path, cache: str) -> tuple[float, str]:
    """The processor time that it took, and what it printed."""
    packages = os.pathsep.join(str(checkout / folder) for folder in (".", "agents", "training"))
    settings = os.environ | {"PYTHONPATH": packages, "PAYNME_CACHE_DIR": cache}
    before = children_seconds()
    run = subprocess.run(
        [sys.executable, *arguments], cwd=checkout, env=settings, capture_output=True, text=True
    )
    if run.returncode:
        sys.exit(f"python {' '.join(arguments)} failed in {checkout}:\n{run.stderr}")
    return children_seconds() - before, run.stdout


def cold_and_warm_seconds(command: str, checkout: Path) -> list[float]:
    arguments = ["-m", "paynme_cli", *command.split()]
    with tempfile.TemporaryDirectory() as cache:
        return [run_python(arguments, checkout, cache)[0] for _ in range(2)]


def time_commands(other: Path | None) -> None:
    for command in COMMANDS:
        print(f"paynme {command}", flush=True)
        cold, warm = cold_and_warm_seconds(command, ROOT)
        figures = {"command": command, "cold": cold, "warm": warm}
        print(f"  this checkout   cold {cold:6.1f} s   warm {warm:6.1f} s", flush=True)
        if other:
            other_cold, other_warm = cold_and_warm_seconds(command, other)
            print(f"  other checkout  cold {other_cold:6.1f} s   warm {other_warm:6.1f} s")
            print(
                f"  ratio           cold {cold / other_cold:6.2f}     warm {warm / other_warm:6.2f}"
            )
            figures["other_checkout"] = {"cold": other_cold, "warm": other_warm}
        save("speed", f"start of {command.split()[0]}", figures)


def compare_compilers() -> None:
    found, results = {}, set()
    for compiler in COMPILERS:
        arguments = ["benchmarks/under_compiler.py", compiler, *COMMANDS[0].split()]
        with tempfile.TemporaryDirectory() as cache:
            *result, figures = run_python(arguments, ROOT, cache)[1].splitlines()
        results.add(tuple(TIME_PER_MOVE.sub("", line) for line in result))
        found[compiler] = own = json.loads(figures)
        ratios = (f"{name} {own[name] / found['paynme'][name]:.2f}" for name in own)
        print(f"{compiler:8} {own['cold']:5.1f} s   ratios: {', '.join(ratios)}", flush=True)
    if len(results) > 1:
        sys.exit(f"the command's result depends on the compiler: {results}")
    save("compilers", "arena", {"command": COMMANDS[0], "compilers": found})


def checkout_folder(text: str) -> Path:
    """Anywhere else, Python would quietly run the installed package."""
    if not (Path(text) / "paynme_cli").is_dir():
        raise argparse.ArgumentTypeError(f"{text} is no checkout of paynme")
    return Path(text).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--against", type=checkout_folder, metavar="OTHER_CHECKOUT")
    what.add_argument("--compilers", action="store_true")
    arguments = parser.parse_args()
    if arguments.compilers:
        compare_compilers()
    else:
        time_commands(arguments.against)


if __name__ == "__main__":
    main()
