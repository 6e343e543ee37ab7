"""Progress bars whose terminal or pipe may go away without stopping the work."""

import contextlib
from typing import Any

from tqdm import tqdm


class Bar(tqdm):
    """Under `2>&1 | tee log`, the signal that asks for a checkpoint also ends the reader."""

    def display(self, *given: Any, **named: Any) -> bool:
        with contextlib.suppress(OSError):
            return super().display(*given, **named)
        return False

    def close(self) -> None:
        with contextlib.suppress(OSError):
            super().close()
