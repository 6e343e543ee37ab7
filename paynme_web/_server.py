"""Listens on this machine alone, until it is stopped."""

import logging
import os
import socket
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import uvicorn

from paynme_env import Rules
from paynme_env._kit.checks import whole_number
from paynme_env._kit.files import claimed
from paynme_web._api import Api
from paynme_web._app import make_app
from paynme_web._files import Files
from paynme_web._matches import Matches
from paynme_web._offer import Offer

HOST, PORT = "127.0.0.1", 8313


def serve(
    folder: Path,
    *,
    port: int | None = None,
    agents: Sequence[str] = (),
    rules: Mapping[str, Rules] | None = None,
    records: Sequence[Path] = (),
    listening: Callable[[str], object] = print,
) -> None:
    """Serve the page until Ctrl-C, and keep its matches in `folder`.

    Args:
        port: 0 is any free one. By default it is 8313, or any free one if that is taken.
        agents: names to offer beside the built-in ones. No other code or weights are loaded.
        rules: tables to offer beside the games, by title.
        records: files to offer for replay.
        listening: is called with the page's address.
    """
    offer = Offer(agents, rules or {})
    api = Api(offer, Matches(folder, offer), Files(folder, records))
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is no folder, so the matches cannot be kept in it")
    with _listener(port) as listener:
        folder.mkdir(parents=True, exist_ok=True)
        refusal = f"another table keeps its matches in {folder}: use it, or give --matches FOLDER"
        with claimed(folder / ".lock", refusal):
            config = uvicorn.Config(
                make_app(api),
                log_level="warning",
                lifespan="off",
                ws="none",
                proxy_headers=False,
                timeout_graceful_shutdown=1,
            )
            logging.getLogger("uvicorn.error").addFilter(_is_worth_telling)
            address = f"http://{HOST}:{listener.getsockname()[1]}/"
            _AnnouncedServer(config, lambda: listening(address)).run([listener])


class _AnnouncedServer(uvicorn.Server):
    """It announces itself once it handles Ctrl-C, which Python may drop during an import."""

    def __init__(self, config: uvicorn.Config, announce: Callable[[], object]) -> None:
        super().__init__(config)
        self._announce = announce

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._announce()


def _is_worth_telling(entry: logging.LogRecord) -> bool:
    """It is no fault that Ctrl-C cuts a request short."""
    return "graceful shutdown" not in entry.getMessage()


def _listener(port: int | None) -> socket.socket:
    wanted = PORT if port is None else whole_number("the port", port, 0, 65_535)
    try:
        listener = socket.create_server((HOST, wanted))
    except OSError as error:
        if port is None:
            return _listener(0)
        why = os.strerror(error.errno or 0)
        raise ValueError(f"cannot listen on port {port}: {why}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each answer waits 40 ms
    return listener
