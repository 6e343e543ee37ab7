"""The workers of one run, and how they exchange tensors.

Each plays a share of the matches, and all add up their gradients. The first is the *leader*: it
alone has the run's folder, and it sends the others its files. Under `torchrun` they are joined by
`torch.distributed`. Workers that the leader starts itself use pipes: when every core is busy, the
threads of torch's Gloo stall an exchange for milliseconds, and pipes open no port.
"""

import contextlib
import datetime
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import torch
from torch import distributed

from paynme_env._util.workers import WorkerError

_PATIENCE = datetime.timedelta(minutes=30)  # with a host that neither answers nor is gone
_READY, _PIPE_BYTES = b"ready\n", 2**20
_LOST = "a worker of this run was lost"


class Team:
    """One worker alone. A subclass fills in the two exchanges, of flat tensors on the processor."""

    rank, size = 0, 1

    def _sum(self, flat: torch.Tensor) -> None: ...

    def _broadcast(self, flat: torch.Tensor) -> None: ...

    def add_up(self, *tensors: torch.Tensor) -> None:
        """Make each flat tensor the sum over all the workers."""
        if self.size > 1:
            joined = torch.cat(tensors).cpu()
            self._sum(joined)
            for tensor, total in zip(tensors, joined.split(list(map(len, tensors))), strict=True):
                tensor.copy_(total)

    def follow_leader(self, tensor: torch.Tensor) -> None:
        """Make it equal to the leader's."""
        if self.size > 1:
            flat = tensor.cpu().flatten().clone()
            self._broadcast(flat)
            tensor.copy_(flat.view(tensor.shape))

    def gathered(self, number: float) -> list[float]:
        """Every worker's, the leader's first."""
        numbers = torch.zeros(self.size, dtype=torch.float64, device="cpu")
        numbers[self.rank] = number
        self.add_up(numbers)
        return numbers.tolist()

    def share_file(self, path: Path) -> None:
        """The leader's is written to each other worker's `path`."""
        if self.size > 1:
            content = bytearray(b"" if self.rank else path.read_bytes())
            size = int(self.gathered(len(content))[0])
            content = content or bytearray(size)
            self._broadcast(torch.frombuffer(content, dtype=torch.uint8))
            if self.rank:
                path.write_bytes(content)

    def last_words(self) -> str:
        """Of a worker that was lost, if they are known."""
        return ""


class Torchrun(Team):
    """It has a group of its own, and leaves the program's default group alone."""

    def __init__(self) -> None:
        store, self.rank, self.size = next(distributed.rendezvous("env://", timeout=_PATIENCE))
        attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
        store = distributed.PrefixStore(f"paynme {attempt}", store)
        self._group = distributed.ProcessGroupGloo(store, self.rank, self.size, _PATIENCE)

    def _sum(self, flat: torch.Tensor) -> None:
        self._wait(self._group.allreduce([flat]))

    def _broadcast(self, flat: torch.Tensor) -> None:
        self._wait(self._group.broadcast(flat, 0))

    def _wait(self, work: Any) -> None:
        try:
            work.wait()
        except RuntimeError as error:
            raise WorkerError(f"{_LOST}: {str(error)[:300]}") from None


def _send(pipes: Sequence[Any], flat: torch.Tensor) -> None:
    try:
        for pipe in pipes:
            pipe.write(flat.view(torch.uint8).numpy())
            pipe.flush()
    except OSError:
        raise WorkerError(_LOST) from None


def _receive(pipe: Any, flat: torch.Tensor) -> torch.Tensor:
    if pipe.readinto(flat.view(torch.uint8).numpy()) != flat.nbytes:
        raise WorkerError(_LOST)
    return flat


class Helpers(Team):
    """The leader, with the other workers that it starts on this machine.

    None imports the user's script, so that needs no guard on `__main__`. Each is in a session of
    its own: Ctrl-C reaches the leader alone, and a helper ends when it loses the leader.
    """

    def __init__(self, workers: int, stack: contextlib.ExitStack) -> None:
        self.size, self._stack = workers, stack
        self._started = [self._start(rank) for rank in range(1, workers)]
        for process, _ in self._started:
            if _READY not in iter(process.stdout.readline, b""):
                raise WorkerError(f"a worker of this run could not start{self.last_words()}")

    def _start(self, rank: int) -> tuple[Any, IO[bytes]]:
        errors = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "paynme_training.trainer", str(rank), str(self.size)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            pipesize=_PIPE_BYTES,
            start_new_session=True,
        )
        self._stack.callback(_stop, process)
        return process, errors

    def _sum(self, flat: torch.Tensor) -> None:
        for process, _ in self._started:
            flat += _receive(process.stdout, torch.empty_like(flat))
        self._broadcast(flat)

    def _broadcast(self, flat: torch.Tensor) -> None:
        _send([process.stdin for process, _ in self._started], flat)

    def last_words(self) -> str:
        for process, errors in self._started:
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = process.wait(timeout=3)
                errors.seek(0)
                said = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                return f" (exit status {status}{': ' + said if status > 0 else ''})"
        return ""


def _stop(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), process:  # closing flushes what it never read
        process.kill()


class Helper(Team):
    """The other side of `Helpers`. What it prints from here on goes with its errors."""

    def __init__(self, rank: int, size: int) -> None:
        self.rank, self.size = rank, size
        sys.stdout.flush()
        self._to_leader = os.fdopen(os.dup(1), "wb")
        os.write(1, b"\n" + _READY)
        os.dup2(2, 1)

    def _sum(self, flat: torch.Tensor) -> None:
        _send([self._to_leader], flat)
        self._broadcast(flat)

    def _broadcast(self, flat: torch.Tensor) -> None:
        _receive(sys.stdin.buffer, flat)
