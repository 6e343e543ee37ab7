"""A TOML file, however it was saved."""

import os
import tomllib
from pathlib import Path
from typing import Any

from paynme_env._support.encoding import encoding_of

_LARGEST_FILE = 2**20


def read_toml(path: str | os.PathLike[str], holds: str) -> dict[str, Any]:
    """The file's tables. `holds` is for messages, as in "is not a TOML file of settings"."""
    with Path(path).open("rb") as file:
        data = file.read(_LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise ValueError(f"{path} is too large for a file of {holds}")
    try:
        text = data.decode(encoding_of(data))
        return tomllib.loads("\n".join(text.splitlines()))
    except UnicodeDecodeError:
        cause = "it is not text in UTF-8, or it is damaged"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise ValueError(f"{path} is not a TOML file of {holds}: {cause}")
