"""Tasks in local processes."""

import concurrent.futures
import contextlib
import itertools
import os
import re
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator
from typing import Any

from paynme_env._support.workers.errors import ATTEMPTS, WorkerError, WorkerLostError, summary
from paynme_env._support.workers.parcels import Courier

_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_ADVICE = "a new process must be able to import your agent's module by its name"


def wait_for_end(process: int) -> None:
    """`os.getppid` cannot tell: on Windows it stays the same when the parent has gone."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        watched = psutil.Process(process)
        while watched.is_running() and watched.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""

    def watch() -> None:
        wait_for_end(parent)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # standard output is for the parent's results
    threading.Thread(target=watch, daemon=True).start()


def _death(error: BaseException) -> str:
    """loky gives the exit code only in its message, as `{SIGSEGV(-11)}` or `{EXIT(1)}`."""
    code = re.search(r"\{(\w+)\((-?\d+)\)", str(error))
    if code is None:
        return "no exit status is known"
    return f"killed by {code[1]}" if code[1].startswith("SIG") else f"exit status {code[2]}"


def in_processes(
    function: Callable[[Any], Any], tasks: Iterator[tuple[int, Any]], jobs: int
) -> Generator[tuple[int, Any], None, None]:
    """Each worker is a pool of its own, so that its death costs no other worker its task."""
    import cloudpickle
    import loky
    import psutil  # noqa: F401  # loky stops workers with it, and without it may hang
    from loky.process_executor import TerminatedWorkerError

    courier = Courier(cloudpickle.dumps, _ADVICE)
    run, work = courier.runner(), courier.pack(function)
    environment = {name: os.environ.get(name, "1") for name in _ONE_THREAD}
    pools: dict[int, Any] = {}
    running: dict[Any, tuple[int, int, Any, int]] = {}

    def start(slot: int, index: int, task: Any, attempt: int = 1) -> None:
        if slot not in pools:
            pools[slot] = loky.ProcessPoolExecutor(
                1, initializer=_serve, initargs=(os.getpid(),), env=environment
            )
        try:
            running[pools[slot].submit(run, work, courier.pack(task))] = slot, index, task, attempt
        except loky.BrokenProcessPool as error:  # it died while idle
            start_again(error, slot, index, task, attempt)

    def start_again(error: BaseException, slot: int, index: int, task: Any, attempt: int) -> None:
        pools.pop(slot).shutdown(kill_workers=True)
        if not isinstance(error, TerminatedWorkerError):
            cause = summary(error.__cause__ or error)
            raise WorkerError(f"a worker's answer cannot be read: {cause}") from error
        if attempt == ATTEMPTS:
            raise WorkerLostError(index, _death(error)) from error
        start(slot, index, task, attempt + 1)

    try:
        for slot, (index, task) in enumerate(itertools.islice(tasks, jobs)):
            start(slot, index, task)
        while running:
            finished, _ = concurrent.futures.wait(running, return_when="FIRST_COMPLETED")
            for future in finished:
                slot, index, task, attempt = running.pop(future)
                if isinstance(error := future.exception(), loky.BrokenProcessPool):
                    start_again(error, slot, index, task, attempt)
                    continue
                outcome = courier.unpack(future.result())
                for following in itertools.islice(tasks, 1):
                    start(slot, *following)
                yield index, outcome
    finally:
        for pool in pools.values():
            pool.shutdown(kill_workers=bool(running))
