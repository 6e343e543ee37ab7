"""Runs independent tasks in this process, in local processes, or on a Ray cluster.

loky and Ray start the workers, and bring back outcomes, errors and tracebacks.
"""

import concurrent.futures
import contextlib
import itertools
import logging
import os
import pickle
import re
import signal
import socket
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from types import ModuleType
from typing import Any, TypeVar

from paynme_env._util.checks import shown, whole_number
from paynme_env._util.imports import require

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_MAX_JOBS = 256
ATTEMPTS = 3  # of one task, each on a new worker

WorkerError = ChildProcessError
"""A worker could not run a task. It is built in, so that a node that lacks paynme can raise it."""


class WorkerLostError(WorkerError):
    """Every worker that was given one task died. `index` is the task's."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(f"{ATTEMPTS} worker processes in a row died on task {index} ({cause})")
        self.index, self.cause = index, cause


def check_workers(jobs: int, ray: str | None) -> None:
    whole_number("jobs", jobs, 1, _MAX_JOBS)
    if ray is not None and not (isinstance(ray, str) and ray.strip()):
        raise ValueError(f"ray must be a cluster's address, not {shown(ray)}")
    if ray is not None and jobs != 1:
        raise ValueError("give jobs or ray, not both: a Ray cluster uses all its processors")


def run_tasks(
    function: Callable[[Task], Outcome],
    tasks: Iterable[Task],
    jobs: int = 1,
    ray: str | None = None,
    *,
    threads: int = 1,
    gpu: bool = False,
) -> Generator[tuple[int, Outcome], None, None]:
    """Yield `(index, function(task))` as the tasks finish.

    A task whose worker dies is run again from its start, so it must be safe to repeat. An error
    that `function` raises is raised here. Closing the generator kills the tasks still running.
    `threads` and `gpu` are what a Ray cluster reserves for each task.
    """
    check_workers(jobs, ray)
    if ray is not None:
        return _on_ray(function, enumerate(tasks), ray.strip(), threads, gpu)
    if jobs > 1:
        return _in_processes(function, enumerate(tasks), jobs)
    return ((index, function(task)) for index, task in enumerate(tasks))


def _summary(error: BaseException) -> str:
    """The error's kind and text in one line. Of a traceback in the text, only its end."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    if any(line.startswith("Traceback") for line in lines):
        lines = lines[-1:]
    return ": ".join(filter(None, [type(error).__name__, " ".join(lines)[:400]]))


def _packed(dumps: Callable[[Any], bytes], value: Any) -> bytes:
    try:
        return dumps(value)
    except Exception as error:
        raise WorkerError(f"the work cannot be sent to a worker: {_summary(error)}") from error


def _runner(dumps: Callable[[Any], bytes], advice: str) -> Callable[[bytes, bytes], Any]:
    """What a worker runs: a closure that names nothing of paynme.

    It unpacks the work itself, and raises only errors that can be unpacked. Left to loky or Ray,
    a pickle that fails at either end loses its cause, or looks like a dead worker.
    """

    def run(function: bytes, task: bytes) -> Any:
        loaded = False
        try:
            work, argument = pickle.loads(function), pickle.loads(task)
            loaded = True
            return work(argument)
        except Exception as error:
            worker = f"a worker on {socket.gethostname()}"
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            if not loaded or isinstance(error, ImportError):
                raise WorkerError(f"{worker} cannot load its work: {cause} ({advice})") from error
            try:
                pickle.loads(dumps(error))
            except Exception:
                raise WorkerError(f"{worker} raised {cause}") from error
            raise

    return run


# Local processes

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


def _in_processes(
    function: Callable[[Any], Any], tasks: Iterator[tuple[int, Any]], jobs: int
) -> Generator[tuple[int, Any], None, None]:
    """Each worker is a pool of its own, so that its death costs no other worker its task."""
    import cloudpickle
    import loky
    import psutil  # noqa: F401  # loky stops workers with it, and without it may hang
    from loky.process_executor import TerminatedWorkerError

    run, work = _runner(cloudpickle.dumps, _ADVICE), _packed(cloudpickle.dumps, function)
    environment = {name: os.environ.get(name, "1") for name in _ONE_THREAD}
    pools: dict[int, Any] = {}
    running: dict[Any, tuple[int, int, Any, int]] = {}

    def start(slot: int, index: int, task: Any, attempt: int = 1) -> None:
        if slot not in pools:
            pools[slot] = loky.ProcessPoolExecutor(
                1, initializer=_serve, initargs=(os.getpid(),), env=environment
            )
        try:
            future = pools[slot].submit(run, work, _packed(cloudpickle.dumps, task))
            running[future] = slot, index, task, attempt
        except loky.BrokenProcessPool as error:  # it died while idle
            start_again(error, slot, index, task, attempt)

    def start_again(error: BaseException, slot: int, index: int, task: Any, attempt: int) -> None:
        pools.pop(slot).shutdown(kill_workers=True)
        if not isinstance(error, TerminatedWorkerError):
            cause = _summary(error.__cause__ or error)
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
                outcome = future.result()
                for following in itertools.islice(tasks, 1):
                    start(slot, *following)
                yield index, outcome
    finally:
        for pool in pools.values():
            pool.shutdown(kill_workers=bool(running))


# A Ray cluster

_CONNECT_SECONDS = 10
_STATISTICS = "RAY_USAGE_STATS_ENABLED"
_CLUSTER_ADVICE = "every node needs this version of paynme, its extras, and your agent's module"


def _check_answers(address: str) -> None:
    """Ray itself would keep trying for many minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise ValueError(f"a Ray address is HOST:PORT, auto or local, not {shown(address)}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except OSError as error:
        raise ConnectionError(f"no Ray cluster answers at {address}: {error}") from error


@contextlib.contextmanager
def _connected(address: str) -> Iterator[ModuleType]:
    """A connection that the caller made before is used, and left open."""
    with contextlib.ExitStack() as afterwards:
        if _STATISTICS not in os.environ:
            os.environ[_STATISTICS] = "0"
            afterwards.callback(os.environ.pop, _STATISTICS, None)
        ray = require("ray", "cluster")
        if not ray.is_initialized():
            if address not in ("auto", "local"):
                _check_answers(address)
            dashboard = {"include_dashboard": False} if address == "local" else {}
            afterwards.callback(ray.shutdown)
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **dashboard)
            except Exception as error:
                cause = _summary(error)
                raise ConnectionError(f"cannot join Ray at {address}: {cause}") from error
        yield ray


def _reservation(ray: ModuleType, threads: int, gpu: bool) -> dict[str, int]:
    """No more than one node has, since Ray would wait for ever for a larger one."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if gpu and not (nodes := [node for node in nodes if node.get("GPU", 0) >= 1]):
        raise WorkerError("the work needs a GPU, and no node of the Ray cluster has one")
    most = max((int(node.get("CPU", 0)) for node in nodes), default=0)
    return {"num_cpus": min(threads, max(most, 1)), "num_gpus": int(gpu)}


def _on_ray(
    function: Callable[[Any], Any],
    tasks: Iterator[tuple[int, Any]],
    address: str,
    threads: int,
    gpu: bool,
) -> Generator[tuple[int, Any], None, None]:
    with _connected(address) as ray:
        dumps, errors = ray.cloudpickle.dumps, ray.exceptions
        running: dict[Any, int] = {}
        try:
            options = _reservation(ray, threads, gpu)
            remote = ray.remote(max_retries=ATTEMPTS - 1, **options)(
                _runner(dumps, _CLUSTER_ADVICE)
            )
            work = ray.put(_packed(dumps, function))
            while True:
                room = 2 * int(ray.cluster_resources().get("CPU", 0)) + 1 - len(running)
                for index, task in itertools.islice(tasks, max(room, 0)):
                    running[remote.remote(work, _packed(dumps, task))] = index
                if not running:
                    return
                (finished,), _ = ray.wait(list(running))
                index = running.pop(finished)
                yield index, ray.get(finished)
        except errors.RayTaskError as error:
            raise error.cause from error
        except (errors.WorkerCrashedError, errors.NodeDiedError) as error:
            raise WorkerLostError(index, f"Ray's {type(error).__name__}") from error
        except errors.RayError as error:
            raise WorkerError(f"Ray failed: {_summary(error)}") from error
        finally:
            for reference in running:
                ray.cancel(reference, force=True)
