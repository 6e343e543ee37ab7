"""Writing a file so that a reader sees the old one or the new one, never a part."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from paynme_env._support.checks import shown


def check_writable(path: str | os.PathLike[str]) -> None:
    if not isinstance(path, str | os.PathLike) or not os.path.basename(path) or os.path.isdir(path):
        raise ValueError(f"cannot write {shown(path)}: it is not the name of a file")
    folder = os.path.dirname(path) or "."
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise ValueError(f"cannot write {path}: {folder} is not a folder that can be written to")


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str], durable: bool = True) -> Iterator[BinaryIO]:
    """An open file that takes the place of `path` if the block ends without an error."""
    target = Path(path)
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(target)
            del error.filename2
        raise
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_atomically(path: str | os.PathLike[str], data: bytes | str, durable: bool = True) -> None:
    """Write bytes, or text as UTF-8."""
    with replacing(path, durable) as file:
        file.write(data.encode() if isinstance(data, str) else data)
