"""Code that the user names, as `package.module:name`."""

import importlib
import re
from typing import Any

_PATH = r"[^\W\d][\w.]*:[^\W\d][\w.]*"


def is_import_path(name: str) -> bool:
    return re.fullmatch(_PATH, name.strip()) is not None


def split_network(name: str) -> tuple[str, str | None]:
    """`runs/mine@my_nets:Net` as its folder and its class. Any other name has no class."""
    folder, at, network = name.rpartition("@")
    return (folder, network.strip()) if at and is_import_path(network) else (name, None)


def imported(kind: str, path: str) -> Any:
    module, _, name = path.strip().partition(":")
    try:
        found = importlib.import_module(module)
        for part in name.split("."):
            found = getattr(found, part)
    except Exception as error:
        raise ValueError(f"cannot load {kind} {path}: {type(error).__name__}: {error}") from error
    return found
