"""Runs independent tasks in this process, in local processes, or on a Ray cluster."""

from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

from paynme_env._support.checks import shown, whole_number
from paynme_env._support.workers.cluster import on_ray
from paynme_env._support.workers.processes import in_processes

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

MAX_JOBS = 256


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
        return on_ray(function, enumerate(tasks), ray.strip(), threads, gpu)
    if jobs > 1:
        return in_processes(function, enumerate(tasks), jobs)
    return ((index, function(task)) for index, task in enumerate(tasks))
