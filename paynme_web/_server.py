"""The table over HTTP, on this machine alone: `POST /SECRET/api/NAME` calls a method of `Api`."""

import asyncio
import hmac
import json
import logging
import os
import secrets
import socket
import threading
import typing
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paynme_env import Rules
from paynme_env._core.compiler.jit import kernels_compiled
from paynme_env._util.checks import whole_number
from paynme_env._util.files import claimed
from paynme_web import _files
from paynme_web._api import CALLS, Api
from paynme_web._files import UPLOAD_LIMIT, Files
from paynme_web._matches import Matches
from paynme_web._offer import Offer
from paynme_web._plain import plain
from paynme_web._secret import open_in_browser, secret_of

HOST, PORT = "127.0.0.1", 8313
_HEADERS = {  # they keep other sites out of the table, and the page from reaching them
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "strict-origin",  # the path holds the secret
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
PAGE = Path(__file__).with_name("page")
_CALL_LIMIT = 2**16
_NO_SECRET = "This address lacks the table's secret. Open the whole one that paynme table printed."
_REFUSED = ValueError, OSError, ImportError, RecursionError, msgspec.DecodeError, ClientDisconnect
_STATUS: dict[type, int] = {
    _files.HiddenError: 403,
    _files.NotFoundError: 404,
    _files.StaleError: 409,
    _files.TooLargeError: 413,
}
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


class _Gate:
    """Every path must begin with the secret, or with this run's pass, which `pass.js` explains.

    A link from elsewhere may then open the page, but only the page may ask anything of the table.
    """

    def __init__(self, app: ASGIApp, secret: str, port: int) -> None:
        run = f"{port}:{secrets.token_hex(16)}"
        self._app, self._headers = app, {**_HEADERS, "Table-Run": run}
        run_pass = hmac.new(secret.encode(), run.encode(), "sha256").hexdigest()
        self._keys = secret.encode(), run_pass.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        given, _, rest = scope["path"].removeprefix("/").partition("/")
        refusal = self._refusal(given, rest, Headers(scope=scope))
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app({**scope, "root_path": f"/{given}"}, receive, send_with_headers)

    def _refusal(self, given: str, rest: str, headers: Headers) -> str | None:
        if not any(secrets.compare_digest(given.encode(), key) for key in self._keys):
            return _NO_SECRET
        own = f"http://{headers.get('host')}"
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if headers.get("origin", own) != own or (from_elsewhere and rest):
            return "Only the table's own page may ask"
        return None


class _PageFiles(StaticFiles):
    """Starlette asks the machine for a file's type, and any program may change Windows' answer."""

    def file_response(self, full_path: str | os.PathLike[str], *more: Any, **how: Any) -> Response:
        response = super().file_response(full_path, *more, **how)
        kind = _CONTENT_TYPES.get(Path(full_path).suffix, "text/plain; charset=utf-8")
        response.headers["Content-Type"] = kind
        return response


def make_app(api: Api, secret: str, port: int = PORT) -> Starlette:
    async def status(request: Request) -> Response:
        return _json({"compiled": kernels_compiled()})

    async def upload(request: Request) -> Response:
        data, name = await _body(request, UPLOAD_LIMIT), request.query_params.get("name", "")
        return _json({"file": await run_in_threadpool(api.files.keep, name, data)})

    return Starlette(
        routes=[
            *(_route(name, getattr(api, name)) for name in CALLS),
            Route("/api/status", status),
            Route("/api/upload", upload, methods=["POST"]),
            Mount("/", _PageFiles(directory=PAGE, html=True)),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"]),
            Middleware(_Gate, secret, port),
        ],
        exception_handlers=dict.fromkeys(_REFUSED, _refusal),
    )


def _route(name: str, call: Callable[[Any], object]) -> Route:
    decoder = msgspec.json.Decoder(typing.get_type_hints(call)["asked"])

    async def answer(request: Request) -> Response:
        asked = decoder.decode(await _body(request, _CALL_LIMIT))
        try:
            return _json(await run_in_threadpool(call, asked))
        except asyncio.CancelledError:  # the server is stopping; the page will ask the next one
            return Response(status_code=503)

    return Route(f"/api/{name}", answer, methods=["POST"])


async def _body(request: Request, limit: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise _files.TooLargeError(f"this is over the limit of {limit:,} bytes: send less")
    return bytes(body)


def _json(value: object) -> Response:
    data = msgspec.json.encode(value, enc_hook=lambda numpy_value: numpy_value.tolist())
    return Response(data, media_type="application/json")


def _refusal(request: Request, error: Exception) -> Response:
    status = 500 if isinstance(error, OSError) else _STATUS.get(type(error), 400)
    return Response(json.dumps({"error": plain(error)}), status, media_type="application/json")


def serve(
    folder: Path,
    *,
    port: int | None = None,
    agents: Sequence[str] = (),
    rules: Mapping[str, Rules] | None = None,
    records: Sequence[Path] = (),
    listening: Callable[[str], object] = print,
    browser: bool = False,
) -> None:
    """Serve the page until Ctrl-C, and keep its matches in `folder`.

    Args:
        port: 0 is any free one. By default it is 8313, or any free one if that is taken.
        agents: names to offer beside the built-in ones. No other code or weights are loaded.
        rules: tables to offer beside the games, by title.
        records: files to offer for replay.
        listening: is called with the page's address. It holds a secret, kept in `folder`.
        browser: whether to open the page too.
    """
    offer = Offer(agents, rules or {})
    api = Api(offer, Matches(folder, offer), Files(folder, records))
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is no folder, so the matches cannot be kept in it")
    with _listener(port) as listener:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        refusal = f"another table keeps its matches in {folder}: use it, or give --matches FOLDER"
        with claimed(folder / ".lock", refusal):
            secret, bound = secret_of(folder), listener.getsockname()[1]
            address = f"http://{HOST}:{bound}/{secret}/"

            def announce() -> None:
                listening(address)
                if browser:  # one in the terminal would not return
                    asked = folder, address
                    threading.Thread(target=open_in_browser, args=asked, daemon=True).start()

            config = uvicorn.Config(
                make_app(api, secret, bound),
                log_level="warning",
                lifespan="off",
                ws="none",
                proxy_headers=False,
                timeout_graceful_shutdown=1,
            )
            logging.getLogger("uvicorn.error").addFilter(_is_worth_telling)
            _AnnouncedServer(config, announce).run([listener])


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
