"""Work travels as bytes, and is unpacked inside the task.

Left to loky or Ray, a pickle that cannot be loaded, at either end, looks like a dead worker.
"""

import dataclasses
import pickle
import socket
import traceback
from collections.abc import Callable
from typing import Any

from paynme_env._support.workers.errors import WorkerError, summary

Reply = tuple[str, Any, str]
"""What happened; the outcome, or the error's pickle or words; and the worker's traceback."""


@dataclasses.dataclass(frozen=True)
class Courier:
    """`dumps` is that of cloudpickle, or of Ray's copy of it, which every node has."""

    dumps: Callable[[Any], bytes]
    advice: str

    def pack(self, value: Any) -> bytes:
        try:
            return self.dumps(value)
        except Exception as error:
            raise WorkerError(f"the work cannot be sent to a worker: {summary(error)}") from error

    def runner(self) -> Callable[[bytes, bytes], Reply]:
        """A closure that names nothing of paynme, so it runs on a node that lacks paynme too."""
        dumps = self.dumps

        def run(function: bytes, task: bytes) -> tuple[str, Any, str]:
            loaded = False
            try:
                work, argument = pickle.loads(function), pickle.loads(task)
                loaded = True
                return "done", work(argument), ""
            except Exception as error:
                trace, worker = traceback.format_exc(), f"a worker on {socket.gethostname()}"
                cause = f"{type(error).__name__}: {error}"
                if not loaded or isinstance(error, ImportError):
                    return "not loaded", f"{worker} cannot load its work: {cause}", trace
                try:
                    return "raised", (dumps(error), f"{worker} raised {cause}"), trace
                except Exception:
                    return "raised", (b"", f"{worker} raised {cause}"), trace

        return run

    def unpack(self, reply: Reply) -> Any:
        """The task's outcome, or its error raised."""
        kind, content, trace = reply
        if kind == "done":
            return content
        if kind == "not loaded":
            error: Exception = WorkerError(f"{' '.join(content.split())} ({self.advice})")
        else:
            error = _rebuilt(*content)
        raise error from WorkerError(f"in the worker:\n{trace}")


def _rebuilt(pickled: bytes, words: str) -> Exception:
    try:
        return pickle.loads(pickled)
    except Exception:
        return WorkerError(" ".join(words.split()))
