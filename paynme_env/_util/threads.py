"""Work on several threads: kernels, which release the interpreter's lock, and slow callers."""

import concurrent.futures
import functools
import itertools
import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable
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


def each_in_threads(
    function: Callable[[Any, threading.Event], Result], items: Iterable[Any], threads: int
) -> Generator[tuple[int, Result], None, None]:
    """Yield `(index, function(item, stop))` as they finish, for work that mostly waits.

    After an error `stop` is set, no more items begin, and the error is raised once those in hand
    have returned. Closing the generator sets it too, but waits for nothing: unlike an executor's,
    these threads do not keep the process alive.
    """
    waiting, lock, stop = enumerate(items), threading.Lock(), threading.Event()
    finished: queue.SimpleQueue[tuple[int, Any] | BaseException | None] = queue.SimpleQueue()

    def work() -> None:
        try:
            while not stop.is_set():
                with lock:
                    index, item = next(waiting, (-1, None))
                if index < 0:
                    break
                finished.put((index, function(item, stop)))
        except BaseException as error:
            finished.put(error)
            stop.set()
        finished.put(None)

    for _ in range(threads):
        threading.Thread(target=work, daemon=True).start()
    errors = []
    try:
        while threads:
            outcome = finished.get()
            if outcome is None:
                threads -= 1
            elif isinstance(outcome, BaseException):
                errors.append(outcome)
            else:
                yield outcome
    finally:
        stop.set()
    if errors:
        raise errors[0]
