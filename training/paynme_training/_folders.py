"""Making a folder of results, and its versioned JSON files."""

import json
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from paynme_env._support.files import write_atomically
from paynme_env._support.tensors import FORMAT_VERSION, check_format
from paynme_training.settings import Settings


def read_json(path: Path, kind: str) -> dict[str, Any]:
    if not path.is_file():
        raise ValueError(f"{path} is missing: this is no run folder, or a damaged one")
    try:
        facts = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    check_format(path, kind, facts)
    return facts


def write_json(path: Path, kind: str, facts: dict[str, Any]) -> None:
    header = {"format": kind, "version": FORMAT_VERSION}
    write_atomically(path, json.dumps(header | facts, indent=2) + "\n")


def stored_settings(path: Path, facts: dict[str, Any]) -> Settings:
    try:
        return Settings.from_dict(facts["settings"])
    except (KeyError, AttributeError, ValueError) as error:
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
