"""Tasks on a Ray cluster."""

import contextlib
import itertools
import logging
import os
import socket
from collections.abc import Callable, Generator, Iterator
from types import ModuleType
from typing import Any

from paynme_env._support.checks import shown
from paynme_env._support.extras import require
from paynme_env._support.workers.errors import ATTEMPTS, WorkerError, WorkerLostError, summary
from paynme_env._support.workers.parcels import Courier

_CONNECT_SECONDS = 10
_STATISTICS = "RAY_USAGE_STATS_ENABLED"
_ADVICE = "every node needs this version of paynme, its extras, and your agent's module"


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
                cause = summary(error)
                raise ConnectionError(f"cannot join Ray at {address}: {cause}") from error
        yield ray


def _reservation(ray: ModuleType, threads: int, gpu: bool) -> dict[str, int]:
    """No more than one node has, since Ray would wait for ever for a larger one."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if gpu and not (nodes := [node for node in nodes if node.get("GPU", 0) >= 1]):
        raise WorkerError("the work needs a GPU, and no node of the Ray cluster has one")
    most = max((int(node.get("CPU", 0)) for node in nodes), default=0)
    return {"num_cpus": min(threads, max(most, 1)), "num_gpus": int(gpu)}


def _reply(ray: ModuleType, reference: Any, index: int) -> Any:
    try:
        return ray.get(reference)
    except (ray.exceptions.WorkerCrashedError, ray.exceptions.NodeDiedError) as error:
        raise WorkerLostError(index, f"Ray's {type(error).__name__}") from error


def on_ray(
    function: Callable[[Any], Any],
    tasks: Iterator[tuple[int, Any]],
    address: str,
    threads: int,
    gpu: bool,
) -> Generator[tuple[int, Any], None, None]:
    with _connected(address) as ray:
        courier = Courier(ray.cloudpickle.dumps, _ADVICE)
        running: dict[Any, int] = {}
        try:
            options = _reservation(ray, threads, gpu)
            remote = ray.remote(max_retries=ATTEMPTS - 1, **options)(courier.runner())
            work = ray.put(courier.pack(function))
            while True:
                room = 2 * int(ray.cluster_resources().get("CPU", 0)) + 1 - len(running)
                for index, task in itertools.islice(tasks, max(room, 0)):
                    running[remote.remote(work, courier.pack(task))] = index
                if not running:
                    return
                (finished,), _ = ray.wait(list(running))
                index = running.pop(finished)
                yield index, courier.unpack(_reply(ray, finished, index))
        except ray.exceptions.RayError as error:
            raise WorkerError(f"Ray failed: {summary(error)}") from error
        finally:
            for reference in running:
                ray.cancel(reference, force=True)
