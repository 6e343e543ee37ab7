"""Running tasks in other processes."""

from paynme_env._support.workers import ATTEMPTS, WorkerLostError, check_workers, run_tasks

__all__ = ["ATTEMPTS", "WorkerLostError", "check_workers", "run_tasks"]
