"""Writing files safely: whole or not at all, by one process, and each apart from the others."""

import contextlib
import errno
import glob
import os
import secrets
import shutil
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from paynme_env._util.checks import shown
from paynme_env._util.signals import stoppable

FilePath = str | os.PathLike[str]
_NAME_KEPT = 56  # characters of up to 4 bytes each, in a name of at most 255 bytes
_WAITS = (0.05, 0.2, 0.75) if os.name == "nt" else ()  # Windows replaces no file that is open


def _standard_stream(path: FilePath) -> int | None:
    """1 or 2, if that is where the path leads, as /dev/stdout does."""
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            found = os.stat(path)
            if found.st_ino and os.path.samestat(found, os.fstat(descriptor)):
                return descriptor
    return None


def is_stream(path: FilePath) -> bool:
    """Whether it is a pipe, a device or this process's own output: written into, never replaced."""
    special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    return special or _standard_stream(path) is not None


def check_writable(path: FilePath) -> None:
    if not isinstance(path, str | os.PathLike) or not os.path.basename(path) or os.path.isdir(path):
        raise ValueError(f"cannot write {shown(path)}: it is not the name of a file")
    folder = os.path.dirname(os.path.realpath(path) if os.path.islink(path) else path) or "."
    if not is_stream(path) and not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise ValueError(f"cannot write {path}: {folder} is not a folder that can be written to")


def hidden_beside(path: FilePath, ending: str) -> Path:
    """A hidden name in the folder of the file that the path leads to."""
    target = Path(os.path.realpath(path))
    return target.parent / f".{target.name[:_NAME_KEPT]}.{ending}"


def draft_of(path: FilePath) -> Path:
    return hidden_beside(path, f"{secrets.token_hex(4)}.tmp")


def remove_drafts(path: FilePath) -> None:
    """Those that killed processes left. Only for a caller that has the file to itself."""
    start = hidden_beside(path, "")
    if len(os.path.basename(os.path.realpath(path))) < _NAME_KEPT:  # else they may be another's
        for draft in start.parent.glob(f"{glob.escape(start.name)}{'[0-9a-f]' * 8}.tmp"):
            with contextlib.suppress(OSError):
                draft.unlink()


@contextlib.contextmanager
def replacing(path: FilePath, durable: bool = True) -> Iterator[BinaryIO]:
    """An open file that takes the place of `path` if the block ends without an error.

    A link stays a link, and a file keeps its permissions. A stream is written as the block goes.
    """
    draft = draft_of(path)
    try:
        if is_stream(path):
            descriptor = _standard_stream(path)
            with open(descriptor or path, "wb", closefd=descriptor is None) as stream:
                yield stream
        else:
            with stoppable(), _drafted(draft, Path(os.path.realpath(path)), durable) as file:
                yield file
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
            del error.filename2
        raise


@contextlib.contextmanager
def _drafted(draft: Path, target: Path, durable: bool) -> Iterator[BinaryIO]:
    try:
        with draft.open("xb") as file:
            _copy_permissions(target, draft)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _put_in_place(draft, target)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _copy_permissions(target: Path, draft: Path) -> None:
    if os.name == "nt":  # a draft that is read-only could not be removed
        return
    with contextlib.suppress(OSError):
        old = target.stat()
        draft.chmod(stat.S_IMODE(old.st_mode))
        os.chown(draft, -1, old.st_gid)
        os.chown(draft, old.st_uid, -1)


def _put_in_place(draft: Path, target: Path) -> None:
    for seconds in _WAITS:
        with contextlib.suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(seconds)
    try:
        draft.replace(target)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        shutil.copyfile(draft, target)  # a file that is mounted by itself, as Docker does


def write_atomically(path: FilePath, data: bytes | str, durable: bool = True) -> None:
    """Write bytes, or text as UTF-8."""
    with replacing(path, durable) as file:
        file.write(data.encode() if isinstance(data, str) else data)


def append_whole(file: BinaryIO, data: bytes) -> None:
    """Add all of these lines to an unbuffered file, or none of them.

    They begin on a line of their own, even if a killed process left the last one cut. For that,
    a file that had lines before must be open for reading too, as with "a+b".
    """
    end = file.seek(0, os.SEEK_END)
    if end and file.readable():
        file.seek(end - 1)
        if file.read(1) != b"\n":
            data = b"\n" + data
    rest = memoryview(data)
    try:
        while rest:
            rest = rest[file.write(rest) :]
    except BaseException:
        with contextlib.suppress(OSError):
            file.truncate(end)
            file.seek(end)
        raise


@contextlib.contextmanager
def claimed(lock_file: Path, refusal: str) -> Iterator[None]:
    """Keep a file or a folder to one process. The system lets go when that process dies.

    Raises `ValueError(refusal)` if another has the lock. A file system with no locks passes.
    """
    import filelock  # it loads asyncio, which most commands can do without

    lock = filelock.FileLock(lock_file, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise ValueError(refusal) from None
    except (OSError, NotImplementedError):
        pass  # if nothing can be written there, the first write says so, by its own name
    try:
        yield
    finally:
        if lock.is_locked:
            with contextlib.suppress(OSError):  # on Windows it is the release that removes it
                lock_file.unlink()
            lock.release()


class Failures(dict[str, Exception]):
    """Why each output that is not up to date failed, by its name.

    A failure is reported when the work is done, and costs no other output.
    """

    @contextlib.contextmanager
    def noting(self, name: str | os.PathLike[str]) -> Iterator[None]:
        """An error ends the block and is noted. A block that succeeds clears the note."""
        try:
            yield
        except Exception as error:
            self[os.fspath(name)] = error
        else:
            self.pop(os.fspath(name), None)

    def __str__(self) -> str:
        return "; ".join(
            f"could not write {name}: {getattr(error, 'strerror', None) or error}"
            for name, error in self.items()
        )

    def raise_if_any(self, result: Any = None) -> None:
        if self:
            error, first = OutputError(str(self)), next(iter(self.values()))
            error.failures, error.result = self, result
            error.errno = getattr(first, "errno", None)
            raise error from first


class OutputError(OSError):
    """The work was done, but something could not be written. Everything else was."""

    failures: Failures
    """The error of each such output, by its path."""
    result: Any
    """What the call would have returned."""
