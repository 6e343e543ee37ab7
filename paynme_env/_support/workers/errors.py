"""The ways in which workers fail, apart from an error that the task itself raises."""

ATTEMPTS = 3  # of one task, each on a new worker


class WorkerError(ChildProcessError):
    """A worker or a cluster could not run a task. The message is one line, with the cause."""


class WorkerLostError(WorkerError):
    """Every worker that was given one task died. `index` is the task's."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(f"{ATTEMPTS} worker processes in a row died on task {index} ({cause})")
        self.index, self.cause = index, cause


def summary(error: BaseException) -> str:
    """The error's kind and text in one line. Of a traceback in the text, only its end."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    if any(line.startswith("Traceback") for line in lines):
        lines = lines[-1:]
    return ": ".join(filter(None, [type(error).__name__, " ".join(lines)[:400]]))
