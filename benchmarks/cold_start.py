"""Measure the processor time of a first command, with an empty kernel cache and then a full one."""

import argparse
import os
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


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cold_and_warm_seconds(command: str, checkout: Path) -> list[float]:
    packages = os.pathsep.join(str(checkout / folder) for folder in (".", "agents", "training"))
    seconds = []
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ | {"PYTHONPATH": packages, "PAYNME_CACHE_DIR": cache}
        for _ in range(2):
            before = children_seconds()
            run = subprocess.run(
                [sys.executable, "-m", "paynme_cli", *command.split()],
                cwd=checkout,
                env=settings,
                capture_output=True,
                text=True,
            )
            if run.returncode:
                sys.exit(f"paynme {command} failed in {checkout}:\n{run.stderr}")
            seconds.append(children_seconds() - before)
    return seconds


def checkout_folder(text: str) -> Path:
    """Anywhere else, Python would quietly run the installed package."""
    if not (Path(text) / "paynme_cli").is_dir():
        raise argparse.ArgumentTypeError(f"{text} is no checkout of paynme")
    return Path(text).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=checkout_folder, metavar="OTHER_CHECKOUT")
    other = parser.parse_args().against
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


if __name__ == "__main__":
    main()
