"""The same run on several seeds, with the mean and its interval across them."""

import contextlib
import dataclasses
import functools
import os
import socket
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from tqdm import tqdm

from paynme_env._kit.checks import MAX_SEED, whole_number
from paynme_env._kit.stored import Format
from paynme_env._kit.workers import check_workers, run_tasks
from paynme_training import _start
from paynme_training._folders import create_folder, read_json, stored_settings, write_json
from paynme_training.curves import plot_runs
from paynme_training.runs import CURVE, Run
from paynme_training.settings import Settings

_FILE = "seeds.json"
_MOST_SEEDS = 1000


class _StoredSeeds(msgspec.Struct, kw_only=True, omit_defaults=True):
    settings: dict[str, Any]
    seeds: Annotated[int, msgspec.Meta(ge=2, le=_MOST_SEEDS)]
    result: Any = None  # `SeedsResult.to_dict()` once all have finished; it is never read


_FORMAT = Format("a paynme file of seeds", _StoredSeeds, "paynme seeds")


@dataclasses.dataclass(frozen=True)
class SeedsResult:
    """The last evaluations against `greedy`: means, and Student's 95% intervals over seeds."""

    runs: tuple[Run, ...]
    win_rate: float
    win_rate_ci: tuple[float, float]
    margin: float
    margin_ci: tuple[float, float]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"runs": [run.to_dict() for run in self.runs]}


def holds_seeds(folder: str | os.PathLike[str]) -> bool:
    return Path(folder, _FILE).is_file()


def train_seeds(
    settings: Settings,
    out: str | os.PathLike[str],
    seeds: int,
    jobs: int = 1,
    ray: str | None = None,
    progress: bool = True,
) -> SeedsResult:
    """Train `seeds` runs, from `settings.seed` up, in `out/seed-N`.

    `jobs` and `ray` are as in the arena. A Ray cluster's workers must share the folder.
    """
    count = whole_number("seeds", seeds, 2, _MOST_SEEDS)
    whole_number("the last seed", settings.seed + count - 1, 0, MAX_SEED)
    _check_can_train(settings, jobs, ray)
    settings, _ = _start.starting_point(settings)
    stored = _StoredSeeds(settings=settings.to_dict(), seeds=count)
    create_folder(Path(out), lambda draft: write_json(draft / _FILE, _FORMAT, stored))
    return _run_all(Path(out), settings, count, jobs, ray, progress)


def resume_seeds(
    folder: str | os.PathLike[str],
    jobs: int = 1,
    ray: str | None = None,
    progress: bool = True,
    **changes: Any,
) -> SeedsResult:
    """Go on with each seed of a folder that `train_seeds` made."""
    path = Path(folder, _FILE)
    stored = read_json(path, _FORMAT)
    settings = _start.changed(stored_settings(path, stored.settings), changes)
    _check_can_train(settings, jobs, ray)
    write_json(path, _FORMAT, _StoredSeeds(settings=settings.to_dict(), seeds=stored.seeds))
    return _run_all(Path(folder), settings, stored.seeds, jobs, ray, progress)


def _check_can_train(settings: Settings, jobs: int, ray: str | None) -> None:
    """On Ray, only the workers need the device."""
    check_workers(jobs, ray)
    _start.check_can_train(settings if ray is None else dataclasses.replace(settings, device="cpu"))


def _home(settings: Settings) -> Path | None:
    """The current folder, if the settings name an agent by a path from it."""
    names = filter(None, [*settings.opponent, settings.clone, settings.init])
    relative = any(os.path.exists(name) and not os.path.isabs(name) for name in names)
    return Path.cwd() if relative else None


def _run_one(home: Path | None, task: tuple[Settings, Path]) -> None:
    """A seed whose worker was killed goes on from its checkpoint."""
    settings, folder = task
    for needed in (folder.parent / _FILE, home):
        if needed is not None and not needed.exists():
            raise ValueError(
                f"a worker on {socket.gethostname()} cannot see {needed}: "
                "every node must have that folder, at the same path"
            )
    with contextlib.nullcontext() if home is None else contextlib.chdir(home):
        if folder.exists():
            _start.resume(folder, False, **settings.to_dict())
        else:
            _start.train(settings, folder, progress=False)


def _mean_and_interval(values: list[float]) -> tuple[float, tuple[float, float]]:
    from scipy import stats

    mean = float(np.mean(values))
    half = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return mean, (mean - half, mean + half)


def _run_all(
    folder: Path, settings: Settings, count: int, jobs: int, ray: str | None, progress: bool
) -> SeedsResult:
    seeds = range(settings.seed, settings.seed + count)
    tasks = [(dataclasses.replace(settings, seed=s), folder.resolve() / f"seed-{s}") for s in seeds]
    run_one, gpu = functools.partial(_run_one, _home(settings)), settings.device.startswith("cuda")
    finished = run_tasks(run_one, tasks, jobs, ray, threads=settings.threads, gpu=gpu)
    with contextlib.closing(finished):
        for _ in tqdm(finished, "seeds", total=count, disable=not progress):
            pass
    runs = tuple(Run(folder / f"seed-{seed}") for seed in seeds)
    win_rate, (low, high) = _mean_and_interval([run.evaluations[-1].win_rate for run in runs])
    margin = _mean_and_interval([run.evaluations[-1].margin for run in runs])
    result = SeedsResult(runs, win_rate, (max(0.0, low), min(1.0, high)), *margin)
    stored = _StoredSeeds(settings=settings.to_dict(), seeds=count, result=result.to_dict())
    write_json(folder / _FILE, _FORMAT, stored)
    plot_runs({"seeds": runs}, folder / CURVE)
    return result
