"""Running tasks in other processes."""

from paynme_env._support.workers import check_workers, run_tasks
from paynme_env._support.workers.errors import ATTEMPTS, WorkerError, WorkerLostError

__all__ = ["ATTEMPTS", "WorkerError", "WorkerLostError", "check_workers", "run_tasks"]
