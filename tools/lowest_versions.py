"""Prints the lowest versions that pyproject.toml allows, as constraints for pip.

python tools/lowest_versions.py [NAME ...]

Each NAME keeps its version of constraints.txt instead.
"""

import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
_LOWER_BOUND = re.compile(r"([\w.-]+)[^;]*?>=\s*([\w.]+)")


def lowest_versions() -> dict[str, str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    bounds = (_LOWER_BOUND.match(requirement) for group in groups for requirement in group)
    return {bound[1]: bound[2] for bound in bounds if bound}


def tested_versions() -> dict[str, str]:
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    return dict(line.split("==") for line in lines if "==" in line)


if __name__ == "__main__":
    kept = {name: tested_versions()[name] for name in sys.argv[1:]}
    for name, version in (lowest_versions() | kept).items():
        print(f"{name}=={version}")
