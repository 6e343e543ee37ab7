"""Tells the user that kernels are being compiled, and keeps count of the time that takes."""

import contextlib
import multiprocessing
import sys
import time
from typing import Any

_NOTICE = "paynme: compiling kernels; later runs load them from a cache"
_STATUS = "paynme: compiling kernels, once: {} done in {:.0f} s; expect 5 to 30 s"
_ERASE_LINE, _UP = "\r\x1b[K", "\x1b[A"


class _WorkersLine:
    """The line below the parent's bar. Each change is one write, so the two cannot get mixed."""

    def set_description_str(self, status: str) -> None:
        sys.stderr.write(f"\n{_ERASE_LINE}{status}\r{_UP}")
        sys.stderr.flush()

    def close(self) -> None:
        self.set_description_str("")


def _open_line() -> Any:
    """Where this process shows its status, if anywhere: of several workers only the first does."""
    if multiprocessing.parent_process() is None:
        from tqdm import tqdm  # most runs compile nothing

        return tqdm(bar_format="{desc}", leave=False)
    return _WorkersLine() if multiprocessing.current_process().name.endswith("-1") else None


class Progress:
    """One for the process, since a command compiles in several bursts. Use it under one lock."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._started = 0.0
        self.compiled = 0
        self._announced = False
        self._line: Any = None

    def __enter__(self) -> None:
        self._started = time.perf_counter()

    def __exit__(self, *error: object) -> None:
        line, self._line = self._line, None
        if line is not None:
            with contextlib.suppress(OSError, ValueError):
                line.close()
        self.seconds += time.perf_counter() - self._started

    def count_one(self) -> None:
        self.compiled += 1

    def show(self) -> None:
        """Say that a kernel is being compiled. A closed or missing stream stops nothing."""
        if sys.stderr is None:
            return
        with contextlib.suppress(OSError, ValueError):
            if sys.stderr.isatty():
                self._draw()
            else:
                self._announce()

    def _announce(self) -> None:
        if not self._announced:
            self._announced = True
            print(_NOTICE, file=sys.stderr)

    def _draw(self) -> None:
        if self._line is None:
            self._line = _open_line()
        if self._line is not None:
            seconds = self.seconds + time.perf_counter() - self._started
            self._line.set_description_str(_STATUS.format(self.compiled, seconds))


PROGRESS = Progress()


def kernels_compiled() -> int:
    """How many this process has compiled so far. Those loaded from the cache do not count."""
    return PROGRESS.compiled


def compile_seconds() -> float:
    """The wall time that this process has spent so far on compiling and loading kernels."""
    return PROGRESS.seconds
