"""Making a folder of results, and its versioned JSON files."""

import contextlib
import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from paynme_env._kit.files import claimed, draft_of, write_atomically
from paynme_env._kit.signals import stop_deferred
from paynme_env._kit.stored import Format, Schema
from paynme_training.settings import AS_FIRST_RELEASED, Settings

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
