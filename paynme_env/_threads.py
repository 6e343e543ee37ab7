"""Runs a kernel on slices of a batch at once. The kernels release the interpreter's lock."""

import concurrent.futures
import functools
import itertools
import os
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


class Slices:
    def __init__(self, length: int, threads: int) -> None:
        self._length, self._threads = length, min(threads, length)
        edges = [length * i // self._threads for i in range(self._threads + 1)]
        self.parts = [slice(*pair) for pair in itertools.pairwise(edges)]

    def run(self, kernel: Callable[..., Result], shared: tuple, arrays: tuple) -> list[Result]:
        """Call `kernel(*shared, *arrays)` with each slice of the arrays."""
        if self._threads == 1:
            return [kernel(*shared, *arrays)]
        first, *others = ([*shared, *(array[part] for array in arrays)] for part in self.parts)
        pool = _pool(os.getpid(), len(others))
        running = [pool.submit(kernel, *arguments) for arguments in others]
        try:
            return [kernel(*first), *(future.result() for future in running)]
        except BaseException:
            concurrent.futures.wait(running)  # nobody may see the games half stepped
            raise


@functools.cache
def _pool(process: int, workers: int) -> Any:
    """Keyed by process, since threads do not survive a fork."""
    return concurrent.futures.ThreadPoolExecutor(workers, thread_name_prefix="paynme")
