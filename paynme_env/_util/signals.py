"""SIGTERM and SIGHUP stop work as Ctrl-C does, and a stop can wait until the work is saved."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

Handler = Callable[[int, FrameType | None], Any]

_ENDING = tuple(getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name))
STOP_SIGNALS = (signal.SIGINT, *_ENDING)
_ECHO_SECONDS = 5.0  # `timeout` and a closing terminal each send their signal twice


class Stopped(KeyboardInterrupt):
    """Ctrl-C, or a signal that is treated like it."""

    def __init__(self, signal_number: int = signal.SIGINT) -> None:
        super().__init__(signal.Signals(signal_number))
        self.signal = signal.Signals(signal_number)

    def __str__(self) -> str:
        return self.signal.name


def signal_of(stop: KeyboardInterrupt) -> int:
    return stop.signal if isinstance(stop, Stopped) else signal.SIGINT


@contextlib.contextmanager
def handling(handlers: dict[int, Handler]) -> Iterator[None]:
    """Set the handlers for a block. Off the main thread, where none would run, it does nothing."""
    on_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in handlers if on_main}
    try:
        for number in before:
            signal.signal(number, handlers[number])
        yield
    finally:
        for number, handler in before.items():
            if signal.getsignal(number) is handlers[number]:  # the block may have set its own
                signal.signal(number, handler)


def stoppable() -> contextlib.AbstractContextManager[None]:
    """In the block SIGTERM and SIGHUP raise `Stopped`, unless they are handled or ignored."""
    quiet_until = 0.0

    def stop(number: int, frame: FrameType | None) -> None:
        nonlocal quiet_until
        if time.monotonic() >= quiet_until:
            quiet_until = time.monotonic() + _ECHO_SECONDS
            raise Stopped(number)

    return handling({n: stop for n in _ENDING if signal.getsignal(n) is signal.SIG_DFL})


@contextlib.contextmanager
def stop_deferred(on_stop: Callable[[], object] = lambda: None) -> Iterator[list[BaseException]]:
    """The first stop goes into the list, and is raised when the block ends. A second cuts it short.

    A handler of the caller's still runs at once; only what it raises has to wait.
    """
    waiting: list[BaseException] = []

    def deferring(handler: Handler) -> Handler:
        def run(number: int, frame: FrameType | None) -> None:
            try:
                handler(number, frame)
            except (KeyboardInterrupt, SystemExit) as stop:
                if waiting:
                    raise
                waiting.append(stop)
                on_stop()

        return run

    with stoppable():
        present = {number: signal.getsignal(number) for number in STOP_SIGNALS}
        with handling({n: deferring(own) for n, own in present.items() if callable(own)}):
            yield waiting
    if waiting:
        raise waiting[0]
