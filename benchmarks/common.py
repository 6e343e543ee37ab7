"""What the benchmarks share: their seed, and the files that keep their results.

`python tools/write_tables.py` writes the manual's tables from those files.
"""

import importlib.metadata
import json
import os
import platform
import re
from pathlib import Path

import filelock

from paynme_env._util.files import write_atomically

SEED = 2_000_000_000  # nothing is tuned or trained on seeds from here up
ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks" / "results"


def machine():
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return {
        "processor": named[1] if named else platform.processor(),
        "cores": os.cpu_count(),
        "system": platform.system(),
        "python": platform.python_version(),
        **{name: importlib.metadata.version(name) for name in ("paynme", "numba", "numpy")},
    }


def load(benchmark):
    path = RESULTS / f"{benchmark}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def save(benchmark, name, figures):
    """Replace one entry of a benchmark's file. Other processes may be writing others."""
    RESULTS.mkdir(exist_ok=True)
    with filelock.FileLock(RESULTS / ".lock"):
        entries = load(benchmark) | {name: {**figures, "machine": machine()}}
        text = json.dumps(dict(sorted(entries.items())), indent=1)
        write_atomically(RESULTS / f"{benchmark}.json", text + "\n")


def own_figures(result):
    """Of the first agent of an arena's result."""
    summary = result.to_dict()
    own = summary["agents"][0]
    names = "win_rate", "win_rate_ci", "margin", "margin_ci", "weights_sha256"
    return {"deals": summary["deals"], "seed": summary["seed"]} | {n: own[n] for n in names}
