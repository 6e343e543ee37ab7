"""A run folder. docs/training.md describes its files.

Each file is replaced whole, and the checkpoint alone says how far the run has come. So the folder
loads whenever the process stops.
"""

import contextlib
import dataclasses
import importlib.metadata
import json
import operator
import os
import platform
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from numpy.typing import NDArray

from paynme_agents import Factory
from paynme_agents.registry import as_stored, at_stored_version, resolve
from paynme_agents.trained import BEST, LATEST, RUN_SETTINGS, TrainedPolicy
from paynme_env._util.files import claimed, draft_of, write_atomically
from paynme_env._util.signals import stop_deferred
from paynme_env._util.stored import Format, Schema, other_features, read_tensors, write_tensors
from paynme_env.records import Identity
from paynme_training.settings import AS_FIRST_RELEASED, MATCH, Settings

# Any folder of results, and its JSON files:

_LOCK, _DRAFTS = ".lock", ".*.tmp"
_NOT_CONTENT = (_LOCK, _DRAFTS, "lost+found")  # the last is on any new volume


def read_json(path: Path, kind: Format[Schema]) -> Schema:
    if not path.is_file():
        raise ValueError(f"{path} is missing: this is no run folder, or a damaged one")
    return kind.from_json(path.read_bytes(), path)


def write_json(path: Path, kind: Format[Schema], stored: Schema) -> None:
    write_atomically(path, json.dumps(kind.to_dict(stored), indent=2) + "\n")


def stored_settings(path: Path, settings: dict[str, Any]) -> Settings:
    try:
        return Settings.from_dict(AS_FIRST_RELEASED | settings)
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def check_is_new(folder: Path) -> None:
    if folder.exists() and (
        not folder.is_dir()
        or any(not any(map(path.match, _NOT_CONTENT)) for path in folder.iterdir())
    ):
        raise ValueError(f"{folder} exists already: resume it, or choose another folder")


def _locked(folder: Path) -> contextlib.AbstractContextManager[None]:
    return claimed(folder / _LOCK, f"{folder} is being trained by another process")


@contextlib.contextmanager
def held(folder: Path) -> Iterator[None]:
    """Have a run's folder to this process alone, cleared of what a killed one left."""
    with _locked(folder):
        for draft in filter(Path.is_file, folder.glob(_DRAFTS)):
            draft.unlink()
        yield


def create_folder(folder: Path, fill: Callable[[Path], None]) -> None:
    """The files appear all together or not at all. An empty folder is kept, and filled."""
    check_is_new(folder)
    target = folder.resolve()
    is_there = target.is_dir()
    draft = draft_of(target / "run" if is_there else target)
    with stop_deferred(), _locked(folder) if is_there else contextlib.nullcontext():
        try:
            draft.mkdir(parents=True)
        except OSError as error:
            error.filename = str(folder)
            raise
        try:
            fill(draft)
            check_is_new(folder)
            if is_there:  # the JSON file, which makes it a run folder, goes last
                for file in sorted(draft.iterdir(), key=lambda file: file.suffix == ".json"):
                    file.rename(target / file.name)
            else:
                draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


# A run's folder:

CURVE, SNAPSHOTS, TENSORBOARD = "learning_curve.png", "snapshots", "tensorboard"
STATE_FILES = _SETTINGS, _CHECKPOINT = RUN_SETTINGS, "checkpoint.safetensors"
_LIBRARIES = ("paynme", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")
Arrays = dict[str, NDArray[Any]]


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """One arena evaluation against one agent in every other seat."""

    steps: int
    seconds: float
    win_rate: float
    win_rate_ci: tuple[float, float]
    margin: float
    margin_ci: tuple[float, float]
    opponent: str = "greedy"


@dataclasses.dataclass(frozen=True)
class ExactEvaluation:
    """The policy's exact exploitability, in points: played mixed, and at its best move."""

    steps: int
    mixed: float
    best_move: float


@dataclasses.dataclass
class _Checkpoint:
    """All that a run needs to go on."""

    weights: Arrays
    optimiser: Arrays = dataclasses.field(default_factory=dict)
    pool: list[Arrays] = dataclasses.field(default_factory=list)
    best: Arrays = dataclasses.field(default_factory=dict)
    steps: int = 0
    seconds: float = 0.0
    environment_seconds: float = 0.0
    pooled_at: int = 0
    evaluations: list[Evaluation] = dataclasses.field(default_factory=list)
    exact: list[ExactEvaluation] = dataclasses.field(default_factory=list)
    features: str | None = None  # what the weights were fitted to, if that is known


class _StoredRun(msgspec.Struct, kw_only=True):
    settings: dict[str, Any]
    versions: Any = msgspec.field(default_factory=dict)  # of the libraries; nothing rests on it
    agents: dict[str, Identity] = {}


class _StoredCheckpoint(msgspec.Struct, kw_only=True):
    steps: int
    seconds: float
    environment_seconds: float
    pooled_at: int
    pool: int  # how many sets of weights it has
    evaluations: list[Evaluation]
    exact: list[ExactEvaluation] = []
    features: str | None = None  # what the weights were fitted to; None is the first release's


_RUN_FORMAT = Format("a paynme run", _StoredRun, "paynme run")
_CHECKPOINT_FORMAT = Format(
    "a paynme checkpoint", _StoredCheckpoint, "paynme checkpoint", strict=False
)


class Run:
    """A run folder, opened. Reading one needs no torch.

    `best.safetensors` has the weights with the best margin in an evaluation. Under the "match"
    reward it has those with the most wins. With the `snapshots` setting, `snapshots/` has an
    agent's file for each evaluation, named by its steps. The evaluations themselves are in
    `checkpoint.safetensors`.

    The JSON and safetensors files are replaced whole. Each carries its `format` and its `version`,
    which is 1. A safetensors file keeps these as JSON under the metadata key `paynme`, with its
    rules or counters, the name of its features and a checksum. A damaged file gets an error that
    names it.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        stored = read_json(self.folder / _SETTINGS, _RUN_FORMAT)
        self.settings = stored_settings(self.folder / _SETTINGS, stored.settings)
        self.versions: dict[str, str] = stored.versions
        self.agents: dict[str, Identity] = stored.agents
        """Who each agent that the settings name was, when the run began."""
        self._read_checkpoint()

    @property
    def steps(self) -> int:
        """The learner's moves so far."""
        return self._checkpoint.steps

    @property
    def seconds(self) -> float:
        """Spent training and evaluating, over all the sittings."""
        return self._checkpoint.seconds

    @property
    def evaluations(self) -> tuple[Evaluation, ...]:
        """Against the first of `eval_against`."""
        return self.evaluations_against(self.settings.eval_against[0])

    def evaluations_against(self, opponent: str) -> tuple[Evaluation, ...]:
        """The evaluations against one of `eval_against`."""
        if opponent not in self.settings.eval_against:
            known = ", ".join(self.settings.eval_against)
            raise ValueError(f"this run is evaluated against {known}, not {opponent!r}")
        return tuple(own for own in self._checkpoint.evaluations if own.opponent == opponent)

    @property
    def exact_evaluations(self) -> tuple[ExactEvaluation, ...]:
        """One for each evaluation, with the `eval_exact` setting."""
        return tuple(self._checkpoint.exact)

    @property
    def snapshots(self) -> tuple[Path, ...]:
        """The weights kept at each evaluation, oldest first. Each file's name is an agent's."""
        return tuple(sorted((self.folder / SNAPSHOTS).glob("[0-9]*.safetensors")))

    def _best_evaluation(self) -> Evaluation | None:
        """An agent that is paid for winning may lose its lost matches heavily."""
        measure = "win_rate" if self.settings.reward == MATCH else "margin"
        return max(self.evaluations, key=operator.attrgetter(measure), default=None)

    @property
    def progress(self) -> float:
        """From 0 to 1, by steps or by time, whichever is further."""
        steps, minutes = self.settings.steps, self.settings.minutes
        by_steps = self.steps / steps if steps else 0.0
        return min(1.0, max(by_steps, self.seconds / 60 / minutes if minutes else 0.0))

    def to_dict(self) -> dict[str, Any]:
        return {
            "folder": str(self.folder),
            "steps": self.steps,
            "seconds": self.seconds,
            "environment_seconds": self._checkpoint.environment_seconds,
            "evaluations": [
                dataclasses.asdict(evaluation) for evaluation in self._checkpoint.evaluations
            ],
            "exact_evaluations": [dataclasses.asdict(own) for own in self._checkpoint.exact],
        }

    @classmethod
    def _create(
        cls, folder: Path, settings: Settings, weights: Arrays, agents: dict[str, Identity]
    ) -> "Run":
        def fill(draft: Path) -> None:
            run = cls.__new__(cls)
            run.folder, run.settings, run._checkpoint = draft, settings, _Checkpoint(weights)
            run.agents = agents
            run._checkpoint.features = settings._architecture.build(settings.rules).features
            run._write_settings()
            run._save()

        create_folder(folder, fill)
        return cls(folder)

    def _policy(self, weights: Arrays, steps: int) -> TrainedPolicy:
        settings, features = self.settings, self._checkpoint.features
        return TrainedPolicy(
            settings.rules, steps, settings._architecture, weights, settings._critic, features
        )

    def _factory(self, name: str) -> Factory:
        """Of an agent that the settings name. A built-in one keeps the version that began."""
        identity = self.agents.get(name)
        return at_stored_version(resolve(as_stored(name, identity)), identity)

    @property
    def _features(self) -> str | None:
        return self.settings._architecture.features(self.settings.rules)

    def _write_settings(self) -> None:
        versions = {name: importlib.metadata.version(name) for name in _LIBRARIES}
        self.versions = versions | {"python": platform.python_version()}
        stored = _StoredRun(
            settings=self.settings.to_dict(), versions=self.versions, agents=self.agents
        )
        write_json(self.folder / _SETTINGS, _RUN_FORMAT, stored)

    def _save(self) -> None:
        """The checkpoint first: the agents' files can be made again from it."""
        saved = self._checkpoint
        latest, best = self._policy(saved.weights, saved.steps), self._best_evaluation()
        groups = {"weights": saved.weights, "optimiser": saved.optimiser, "best": saved.best}
        groups |= {f"pool{index}": weights for index, weights in enumerate(saved.pool)}
        arrays = {f"{group}/{name}": a for group, own in groups.items() for name, a in own.items()}
        stored = _StoredCheckpoint(
            steps=saved.steps,
            seconds=saved.seconds,
            environment_seconds=saved.environment_seconds,
            pooled_at=saved.pooled_at,
            pool=len(saved.pool),
            evaluations=saved.evaluations,
            exact=saved.exact,
            features=saved.features or self._features,
        )
        write_tensors(self.folder / _CHECKPOINT, _CHECKPOINT_FORMAT, stored, arrays)
        latest.save(self.folder / LATEST)
        (self._policy(saved.best, best.steps) if best else latest).save(self.folder / BEST)

    def _save_snapshot(self) -> None:
        (self.folder / SNAPSHOTS).mkdir(exist_ok=True)
        file = self.folder / SNAPSHOTS / f"{self.steps:013}.safetensors"
        self._policy(self._checkpoint.weights, self.steps).save(file)

    def _read_checkpoint(self) -> None:
        path = self.folder / _CHECKPOINT
        stored, arrays = read_tensors(path, _CHECKPOINT_FORMAT)
        if self._features is not None and stored.features not in (None, self._features):
            raise other_features(path, stored.features, str(self._features))
        groups: dict[str, Arrays] = {"optimiser": {}, "best": {}}
        for key, array in arrays.items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = array
        try:
            pool = [groups[f"pool{index}"] for index in range(stored.pool)]
            self._checkpoint = saved = _Checkpoint(
                weights=groups["weights"],
                optimiser=groups["optimiser"],
                pool=pool,
                best=groups["best"],
                steps=stored.steps,
                seconds=stored.seconds,
                environment_seconds=stored.environment_seconds,
                pooled_at=stored.pooled_at,
                evaluations=stored.evaluations,
                exact=stored.exact,
                features=stored.features,
            )
            for weights in (saved.weights, *pool, *([saved.best] if saved.evaluations else [])):
                self._policy(weights, saved.steps)
        except (KeyError, ValueError) as error:
            raise ValueError(f"{path} is damaged, or is not this run's: {error}") from None
