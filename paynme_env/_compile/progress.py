"""Tells the user that kernels are being compiled, and keeps count of the time that takes."""

import contextlib
import multiprocessing
import sys
import time
from typing import Any

_NOTICE = "paynme: compiling kernels; later runs load them from a cache"
_STATUS = "paynme: compiling kernels, once: {} done in {:.0f} s; expect 5 to 30 s"


class Progress:
    """One for the process, since a command compiles in several bursts. Use it under one lock."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._started = 0.0
        self._compiled = 0
        self._announced = False
        self._bar: Any = None

    def __enter__(self) -> None:
        self._started = time.perf_counter()

    def __exit__(self, *error: object) -> None:
        bar, self._bar = self._bar, None
        if bar is not None:
            with contextlib.suppress(OSError, ValueError):
                bar.close()
        self.seconds += time.perf_counter() - self._started

    def count_one(self) -> None:
        self._compiled += 1

    def show(self) -> None:
        """Say that a kernel is being compiled. A closed or missing stream stops nothing."""
        if sys.stderr is None:
            return
        with contextlib.suppress(OSError, ValueError):
            if not sys.stderr.isatty():
                self._announce()
            elif multiprocessing.parent_process() is None:  # workers would write over each other
                self._draw()

    def _announce(self) -> None:
        if not self._announced:
            self._announced = True
            print(_NOTICE, file=sys.stderr)

    def _draw(self) -> None:
        from tqdm import tqdm  # most runs compile nothing

        seconds = self.seconds + time.perf_counter() - self._started
        status = _STATUS.format(self._compiled, seconds)
        if self._bar is None:
            self._bar = tqdm(desc=status, bar_format="{desc}", leave=False)
        else:
            self._bar.set_description_str(status)


PROGRESS = Progress()


def compile_seconds() -> float:
    """The wall time that this process has spent so far on compiling and loading kernels."""
    return PROGRESS.seconds
