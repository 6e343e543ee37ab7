"""Holds back Ctrl-C while Numba and LLVM run.

They lose an exception that is raised in one of their callbacks or finalizers, and wrap others.
"""

import functools
import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

from paynme_env._util.signals import STOP_SIGNALS


class HeldInterrupts:
    """In its block, signal handlers run at once, but what they raise waits for a safe place."""

    def __init__(self) -> None:
        self._raised: BaseException | None = None
        self._handlers: dict[int, tuple[Any, Any]] = {}

    def __enter__(self) -> None:
        if threading.current_thread() is not threading.main_thread():
            return  # handlers run only there
        for number in STOP_SIGNALS:
            if callable(handler := signal.getsignal(number)):
                holding = functools.partial(self._run, handler)
                self._handlers[number] = handler, holding
                signal.signal(number, holding)

    def __exit__(self, *error: object) -> None:
        for number, (handler, holding) in self._handlers.items():
            if signal.getsignal(number) is holding:  # a handler may have set another
                signal.signal(number, handler)
        self.raise_if_any()

    def raise_if_any(self) -> None:
        if self._raised is not None:
            raise self._raised from None

    def _run(self, handler: Callable[..., Any], number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except BaseException as raised:
            self._raised = self._raised or raised
