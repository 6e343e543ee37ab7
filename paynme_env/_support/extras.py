"""Libraries that only an extra installs."""

import importlib
from types import ModuleType


class MissingExtraError(ImportError):
    """An optional library is not installed. The message gives the command that installs it."""


def require(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs {error.name or module}: run pip install ".[{extra}]" in the paynme folder'
        ) from error
