"""An output that fails is reported when the work is done, and costs no other output."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any


class Failures(dict[str, Exception]):
    """Why each output that is not up to date failed, by its name."""

    @contextlib.contextmanager
    def noting(self, name: str | os.PathLike[str]) -> Iterator[None]:
        """An error ends the block and is noted. A block that succeeds clears the note."""
        try:
            yield
        except Exception as error:
            self[os.fspath(name)] = error
        else:
            self.pop(os.fspath(name), None)

    def __str__(self) -> str:
        return "; ".join(
            f"could not write {name}: {getattr(error, 'strerror', None) or error}"
            for name, error in self.items()
        )

    def raise_if_any(self, result: Any = None) -> None:
        if self:
            error, first = OutputError(str(self)), next(iter(self.values()))
            error.failures, error.result = self, result
            error.errno = getattr(first, "errno", None)
            raise error from first


class OutputError(OSError):
    """The work was done, but something could not be written. Everything else was."""

    failures: Failures
    """The error of each such output, by its path."""
    result: Any
    """What the call would have returned."""
