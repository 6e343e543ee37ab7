"""Runs independent tasks in this process, in local processes, or on a Ray cluster."""

import concurrent.futures
import contextlib
import itertools
import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from types import ModuleType
from typing import Any, TypeVar

from paynme_env._support.checks import shown, whole_number
from paynme_env._support.extras import require

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MAX_JOBS = 256
ATTEMPTS = 3  # of one task, each on a new worker
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_CONNECT_SECONDS = 10


class WorkerLostError(ChildProcessError):
    """Every worker that was given one task died. `index` is the task's."""

    def __init__(self, index: int) -> None:
        super().__init__(f"{ATTEMPTS} worker processes in a row died on task {index}")
        self.index = index


def check_workers(jobs: int, ray: str | None) -> None:
    whole_number("jobs", jobs, 1, MAX_JOBS)
    if ray is not None and not (isinstance(ray, str) and ray.strip()):
        raise ValueError(f"ray must be a cluster's address, not {shown(ray)}")
    if ray is not None and jobs != 1:
        raise ValueError("give jobs or ray, not both: a Ray cluster uses all its processors")


def run_tasks(
    function: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    jobs: int = 1,
    ray: str | None = None,
) -> Generator[tuple[int, Outcome], None, None]:
    """Yield `(index, function(task))` as the tasks finish.

    A task whose worker dies is run again from its start, so it must be safe to repeat. An error
    that `function` raises is raised here. Closing the generator kills the tasks still running.
    """
    check_workers(jobs, ray)
    if ray is not None:
        return _on_ray(function, enumerate(tasks), ray.strip())
    if jobs > 1:
        return _in_processes(function, enumerate(tasks), jobs)
    return ((index, function(task)) for index, task in enumerate(tasks))


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # standard output is for the parent's results
    threading.Thread(target=watch, daemon=True).start()


def _in_processes(
    function: Callable[[Any], Any], tasks: Iterator[tuple[int, Any]], jobs: int
) -> Generator[tuple[int, Any], None, None]:
    """Each worker is a pool of its own, so that its death costs no other worker its task."""
    import loky

    environment = {name: os.environ.get(name, "1") for name in _ONE_THREAD}
    pools: dict[int, Any] = {}
    running: dict[Any, tuple[int, int, Any, int]] = {}

    def start(slot: int, index: int, task: Any, attempt: int = 1) -> None:
        if slot not in pools:
            pools[slot] = loky.ProcessPoolExecutor(
                1, initializer=_serve, initargs=(os.getpid(),), env=environment
            )
        try:
            running[pools[slot].submit(function, task)] = slot, index, task, attempt
        except loky.BrokenProcessPool:  # it died while idle
            start_again(slot, index, task, attempt)

    def start_again(slot: int, index: int, task: Any, attempt: int) -> None:
        pools.pop(slot).shutdown(kill_workers=True)
        if attempt == ATTEMPTS:
            raise WorkerLostError(index)
        start(slot, index, task, attempt + 1)

    try:
        for slot, (index, task) in enumerate(itertools.islice(tasks, jobs)):
            start(slot, index, task)
        while running:
            finished, _ = concurrent.futures.wait(running, return_when="FIRST_COMPLETED")
            for future in finished:
                slot, index, task, attempt = running.pop(future)
                if isinstance(future.exception(), loky.BrokenProcessPool):
                    start_again(slot, index, task, attempt)
                    continue
                outcome = future.result()
                for following in itertools.islice(tasks, 1):
                    start(slot, *following)
                yield index, outcome
    finally:
        for pool in pools.values():
            pool.shutdown(kill_workers=bool(running))


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[ModuleType]:
    """Ray, connected. A connection that the caller made before is used, and left open."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray = require("ray", "cluster")
    if ray.is_initialized():
        yield ray
        return
    if address not in ("auto", "local"):  # Ray itself would keep trying for many minutes
        host, _, port = address.removeprefix("ray://").rpartition(":")
        if not (host and port.isdecimal() and int(port) < 2**16):
            raise ValueError(f"a Ray address is HOST:PORT, auto or local, not {shown(address)}")
        try:
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        except OSError as error:
            raise ConnectionError(f"no Ray cluster answers at {address}: {error}") from error
    dashboard = {"include_dashboard": False} if address == "local" else {}
    ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **dashboard)
    try:
        yield ray
    finally:
        ray.shutdown()


def _call(function: Callable[[Any], Any], task: Any) -> Any:
    return function(task)


def _on_ray(
    function: Callable[[Any], Any], tasks: Iterator[tuple[int, Any]], address: str
) -> Generator[tuple[int, Any], None, None]:
    with _cluster(address) as ray:
        remote, shared = ray.remote(max_retries=ATTEMPTS - 1)(_call), ray.put(function)
        running: dict[Any, int] = {}
        try:
            while True:
                room = 2 * int(ray.cluster_resources().get("CPU", 0)) + 1 - len(running)
                for index, task in itertools.islice(tasks, max(room, 0)):
                    running[remote.remote(shared, task)] = index
                if not running:
                    return
                (finished,), _ = ray.wait(list(running))
                index = running.pop(finished)
                try:
                    outcome = ray.get(finished)
                except ray.exceptions.RayTaskError as error:
                    raise error.cause from error
                except ray.exceptions.RayError as error:
                    raise WorkerLostError(index) from error
                yield index, outcome
        finally:
            for reference in running:
                ray.cancel(reference, force=True)
