"""Making a folder of results, and its versioned JSON files."""

import json
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paynme_env._kit.files import write_atomically
from paynme_env._kit.stored import Format, Schema
from paynme_training.settings import Settings


def read_json(path: Path, kind: Format[Schema]) -> Schema:
    if not path.is_file():
        raise ValueError(f"{path} is missing: this is no run folder, or a damaged one")
    return kind.from_json(path.read_bytes(), path)


def write_json(path: Path, kind: Format[Schema], stored: Schema) -> None:
    write_atomically(path, json.dumps(kind.to_dict(stored), indent=2) + "\n")


def stored_settings(path: Path, settings: dict[str, Any]) -> Settings:
    try:
        return Settings.from_dict(settings)
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def check_is_new(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"{folder} exists already: resume it, or choose another folder")


def create_folder(folder: Path, fill: Callable[[Path], None]) -> None:
    """The folder appears whole or not at all, and never in place of anything."""
    check_is_new(folder)
    target = folder.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    if target == Path.cwd():
        raise ValueError("a run needs a folder of its own, not the current one")
    draft.mkdir(parents=True)
    try:
        fill(draft)
        check_is_new(folder)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
