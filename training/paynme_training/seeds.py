"""The same run on several seeds, with the mean and its interval across them."""

import contextlib
import dataclasses
import functools
import os
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec

from paynme_agents.estimates import Estimate, across_seeds
from paynme_agents.registry import folder_and_network
from paynme_env._util.checks import MAX_SEED, whole_number
from paynme_env._util.files import Failures, OutputError, draft_of
from paynme_env._util.signals import stop_deferred, stoppable
from paynme_env._util.stored import Format
from paynme_env._util.workers import check_workers, run_tasks
from paynme_env.records import Identity
from paynme_training.curves import Bar, plot_runs
from paynme_training.runs import (
    CURVE,
    Run,
    create_folder,
    held,
    read_json,
    stored_settings,
    write_json,
)
from paynme_training.settings import Settings
from paynme_training.start import (
    carry_on,
    changed,
    check_can_train,
    create,
    identities,
    reopen,
    starting_point,
    torchrun_size,
    with_network,
)

_FILE = "seeds.json"
MOST_SEEDS = 1000


class _StoredSeeds(msgspec.Struct, kw_only=True, omit_defaults=True):
    settings: dict[str, Any]
    seeds: Annotated[int, msgspec.Meta(ge=2, le=MOST_SEEDS)]
    agents: dict[str, Identity] = {}  # as in a run
    result: Any = None  # `SeedsResult.to_dict()` once all have finished; it is never read


_FORMAT = Format("a paynme file of seeds", _StoredSeeds, "paynme seeds")


@dataclasses.dataclass(frozen=True)
class SeedsResult:
    """The runs' last evaluations: means, with 95% intervals for the luck of seeds and deals."""

    runs: tuple[Run, ...]
    win_rate: float
    win_rate_ci: tuple[float, float]
    margin: float
    margin_ci: tuple[float, float]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"runs": [run.to_dict() for run in self.runs]}


def holds_seeds(folder: str | os.PathLike[str]) -> bool:
    return (with_network(folder, {})[0] / _FILE).is_file()


def train_seeds(
    settings: Settings,
    out: str | os.PathLike[str],
    seeds: int,
    jobs: int = 1,
    ray: str | None = None,
    progress: bool = True,
) -> SeedsResult:
    """Train the same run on several seeds. Ctrl-C, SIGTERM and SIGHUP save a checkpoint in each.

    Args:
        settings: those of every run. The seeds count up from `settings.seed`.
        out: a new folder. It gets a run folder `seed-N` for each seed, and `seeds.json` with the
            settings and the result.
        seeds: how many runs to train.
        jobs: how many local processes train.
        ray: the address of a Ray cluster that trains instead. Its workers must all see `out`. They
            must also see your current folder, if `opponent`, `clone` or `init` is a relative path.
            Each run reserves `threads` processors, or as many as the largest node has. The device
            "cuda" reserves a GPU too, and is refused if no running node has one.
        progress: whether to show a progress bar.
    """
    count = whole_number("seeds", seeds, 2, MOST_SEEDS)
    whole_number("the last seed", settings.seed + count - 1, 0, MAX_SEED)
    _check_can_train(settings, jobs, ray)
    agents = identities(settings)
    settings, _ = starting_point(settings, agents)
    stored = _StoredSeeds(settings=settings.to_dict(), seeds=count, agents=agents)
    create_folder(Path(out), lambda draft: write_json(draft / _FILE, _FORMAT, stored))
    with stoppable(), held(Path(out)):
        return _run_all(Path(out), settings, stored, jobs, ray, progress)


def resume_seeds(
    folder: str | os.PathLike[str],
    jobs: int = 1,
    ray: str | None = None,
    progress: bool = True,
    **changes: Any,
) -> SeedsResult:
    """Go on with each seed of a folder that `train_seeds` made."""
    folder, stored, settings = _reopened(folder, changes)
    _check_can_train(settings, jobs, ray)
    with stoppable(), held(Path(folder)):
        stored.settings, stored.result = settings.to_dict(), None
        write_json(folder / _FILE, _FORMAT, stored)
        return _run_all(Path(folder), settings, stored, jobs, ray, progress)


def _reopened(
    folder: str | os.PathLike[str], changes: dict[str, Any]
) -> tuple[Path, _StoredSeeds, Settings]:
    path, changes = with_network(folder, changes)
    stored = read_json(path / _FILE, _FORMAT)
    settings = stored_settings(path / _FILE, stored.settings)
    all_begun = all(run.exists() for run in _folders(path, settings, stored))
    return path, stored, changed(settings, changes, starts_anew=not all_begun)


def _folders(folder: Path, settings: Settings, stored: _StoredSeeds) -> list[Path]:
    return [folder / f"seed-{settings.seed + place}" for place in range(stored.seeds)]


def preview_seeds(
    folder: str | os.PathLike[str], changes: dict[str, Any]
) -> tuple[Settings, list[float]]:
    """The settings that `resume_seeds` would go on with, and the share of each run that is done."""
    path, stored, settings = _reopened(folder, changes)

    def done(run: Run) -> float:
        run.settings = settings
        return run.progress

    folders = _folders(path, settings, stored)
    return settings, [done(Run(own)) if own.exists() else 0.0 for own in folders]


def _check_can_train(settings: Settings, jobs: int, ray: str | None) -> None:
    """On Ray, only the workers need the device."""
    check_workers(jobs, ray)
    if torchrun_size() > 1:
        raise ValueError("torchrun shares out one run: for several seeds, use jobs or ray")
    check_can_train(settings if ray is None else dataclasses.replace(settings, device="cpu"))


def _home(settings: Settings) -> Path | None:
    """The current folder, if the settings name an agent by a path from it."""
    agents = filter(
        None, [*settings.opponent, *settings.eval_against, settings.clone, settings.init]
    )
    names = (folder_and_network(name)[0] for name in agents)
    relative = any(os.path.exists(name) and not os.path.isabs(name) for name in names)
    return Path.cwd() if relative else None


def _run_one(
    home: Path | None, agents: dict[str, Identity], alone: bool, task: tuple[Settings, Path, Path]
) -> Failures:
    """A seed whose worker was killed goes on from its checkpoint."""
    settings, folder, token = task
    for needed in (folder.parent / _FILE, home):
        if needed is not None and not needed.exists():
            raise ValueError(
                f"a worker on {socket.gethostname()} cannot see {needed}: "
                "every node must have that folder, at the same path"
            )
    if not token.exists():
        return Failures()
    try:
        with contextlib.nullcontext() if home is None else contextlib.chdir(home):
            if folder.exists():
                settings = reopen(folder, settings.to_dict())
            else:
                settings = create(settings, folder, agents)
            carry_on(folder, settings, False, token.exists, alone=alone)
    except OutputError as error:
        return error.failures
    except KeyboardInterrupt:
        if token.exists():  # else all are stopping, and the others need time to save
            raise
    return Failures()


@contextlib.contextmanager
def _token(folder: Path, in_workers: bool) -> Iterator[Path]:
    """A file whose removal tells every seed, on whatever machine, to save and stop."""
    token = draft_of(folder / "training")

    def remove() -> None:
        with contextlib.suppress(OSError):
            token.unlink()

    token.touch()
    try:
        with stop_deferred(remove) if in_workers else contextlib.nullcontext():
            yield token
    finally:
        remove()


def _result(runs: tuple[Run, ...]) -> SeedsResult:
    last = [run.evaluations[-1] for run in runs]
    wins = across_seeds([Estimate(own.win_rate, *own.win_rate_ci) for own in last], (0.0, 1.0))
    margin = across_seeds([Estimate(own.margin, *own.margin_ci) for own in last])
    return SeedsResult(
        runs, wins.value, (wins.low, wins.high), margin.value, (margin.low, margin.high)
    )


def _run_all(
    folder: Path,
    settings: Settings,
    stored: _StoredSeeds,
    jobs: int,
    ray: str | None,
    progress: bool,
) -> SeedsResult:
    seeds = range(settings.seed, settings.seed + stored.seeds)
    run_one = functools.partial(
        _run_one, _home(settings), stored.agents, jobs > 1 or ray is not None
    )
    gpu = settings.device.startswith("cuda")
    failures = Failures()
    with _token(folder, jobs > 1 or ray is not None) as token:
        tasks = [
            (dataclasses.replace(settings, seed=s), folder.resolve() / f"seed-{s}", token)
            for s in seeds
        ]
        finished = run_tasks(run_one, tasks, jobs, ray, threads=settings.threads, gpu=gpu)
        with contextlib.closing(finished):
            for _, failed in Bar(finished, "seeds", total=len(seeds), disable=not progress):
                failures.update(failed)
    runs = tuple(map(Run, _folders(folder, settings, stored)))
    result = _result(runs)
    stored.result = result.to_dict()
    with failures.noting(folder / _FILE):
        write_json(folder / _FILE, _FORMAT, stored)
    with failures.noting(folder / CURVE):
        plot_runs({"seeds": runs}, folder / CURVE)
    failures.raise_if_any(result)
    return result
