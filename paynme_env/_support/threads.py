"""Runs a kernel on slices of a batch at once. The kernels release the interpreter's lock."""

import concurrent.futures
import functools
import itertools
import os
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")
_PART = 1024  # rows; a thread that is ahead takes more of the parts


class Slices:
    def __init__(self, length: int, threads: int) -> None:
        self._threads = min(threads, length)
        count = 1 if self._threads == 1 else max(self._threads, length // _PART)
        edges = [length * i // count for i in range(count + 1)]
        self.parts = [slice(*pair) for pair in itertools.pairwise(edges)]

    def run(self, kernel: Callable[..., Result], shared: tuple, arrays: tuple) -> list[Result]:
        """Call `kernel(*shared, *arrays)` with each part of the arrays. Results are in order."""
        if self._threads == 1:
            return [kernel(*shared, *arrays)]
        waiting, results = enumerate(self.parts), {}

        def work() -> None:
            for index, part in waiting:
                results[index] = kernel(*shared, *(array[part] for array in arrays))

        pool = _pool(os.getpid(), self._threads - 1)
        running = [pool.submit(work) for _ in range(self._threads - 1)]
        try:
            work()
            for future in running:
                future.result()
        except BaseException:
            concurrent.futures.wait(running)  # nobody may see the games half stepped
            raise
        return [results[index] for index in range(len(self.parts))]


@functools.cache
def _pool(process: int, workers: int) -> Any:
    """Keyed by process, since threads do not survive a fork."""
    return concurrent.futures.ThreadPoolExecutor(workers, thread_name_prefix="paynme")
