"""Stopping on Ctrl-C, SIGTERM and SIGHUP with the work kept."""

from paynme_env._support.signals import Stopped, exit_status, signal_of, stop_deferred, stoppable

__all__ = ["Stopped", "exit_status", "signal_of", "stop_deferred", "stoppable"]
