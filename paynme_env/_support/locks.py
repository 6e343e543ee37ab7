"""Keeping a file or a folder to one process. The system lets go when that process dies."""

import contextlib
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def claimed(lock_file: Path, refusal: str) -> Iterator[None]:
    """Raises `ValueError(refusal)` if another has the lock. A file system with no locks passes."""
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
