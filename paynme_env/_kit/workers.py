"""Running tasks in other processes."""

from paynme_env._support.threads import each_in_threads
from paynme_env._support.workers import check_workers, run_tasks
from paynme_env._support.workers.errors import ATTEMPTS, WorkerError, WorkerLostError

__all__ = [
    "ATTEMPTS",
    "WorkerError",
    "WorkerLostError",
    "check_workers",
    "each_in_threads",
    "run_tasks",
]
