"""Importing by name: the libraries of an extra, and code that the user names."""

import importlib
import pkgutil
import re
from types import ModuleType
from typing import Any

_PATH = r"[^\W\d][\w.]*:[^\W\d][\w.]*"  # package.module:name


class MissingExtraError(ImportError):
    """An optional library is not installed. The message gives the command that installs it."""


def require(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs {error.name or module}: run pip install ".[{extra}]" in the paynme folder'
        ) from error


def is_import_path(name: str) -> bool:
    return re.fullmatch(_PATH, name.strip()) is not None


def split_network(name: str) -> tuple[str, str | None]:
    """`runs/mine@my_nets:Net` as its folder and its class. Any other name has no class."""
    folder, at, network = name.rpartition("@")
    return (folder, network.strip()) if at and is_import_path(network) else (name, None)


def imported(kind: str, path: str) -> Any:
    try:
        return pkgutil.resolve_name(path.strip())
    except Exception as error:
        raise ValueError(f"cannot load {kind} {path}: {type(error).__name__}: {error}") from error
