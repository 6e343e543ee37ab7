"""The table over HTTP: `POST /api/NAME` calls that method of `Api`, with JSON both ways."""

import asyncio
import json
import os
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from paynme_env._kit.kernels import kernels_compiled
from paynme_web._api import CALLS, Api
from paynme_web._errors import HiddenError, NotFoundError, StaleError, TooLargeError
from paynme_web._files import UPLOAD_LIMIT
from paynme_web._guard import SameOrigin

PAGE = Path(__file__).with_name("page")
_CALL_LIMIT = 2**16
_REFUSED = ValueError, OSError, ImportError, RecursionError, msgspec.DecodeError, ClientDisconnect
_STATUS: dict[type, int] = {
    HiddenError: 403,
    NotFoundError: 404,
    StaleError: 409,
    TooLargeError: 413,
}
_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


class _PageFiles(StaticFiles):
    """Starlette asks the machine for a file's type, and any program may change Windows' answer."""

    def file_response(self, full_path: str | os.PathLike[str], *more: Any, **how: Any) -> Response:
        response = super().file_response(full_path, *more, **how)
        kind = _CONTENT_TYPES.get(Path(full_path).suffix, "text/plain; charset=utf-8")
        response.headers["Content-Type"] = kind
        return response


def make_app(api: Api) -> Starlette:
    async def status(request: Request) -> Response:
        return _json({"compiled": kernels_compiled()})

    async def upload(request: Request) -> Response:
        data, name = await _body(request, UPLOAD_LIMIT), request.query_params.get("name", "")
        return _json({"file": await run_in_threadpool(api.files.keep, name, data)})

    def download(request: Request) -> Response:
        match = request.path_params["match"]
        data = api.matches.file(match)
        headers = {"Content-Disposition": f'attachment; filename="{match}.jsonl"'}
        return Response(data, media_type="application/jsonl", headers=headers)

    return Starlette(
        routes=[
            *(_route(name, getattr(api, name)) for name in CALLS),
            Route("/api/status", status),
            Route("/api/upload", upload, methods=["POST"]),
            Route("/api/download/{match}", download),
            Mount("/", _PageFiles(directory=PAGE, html=True)),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"]),
            Middleware(SameOrigin),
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
            raise TooLargeError(f"this is over the limit of {limit:,} bytes")
    return bytes(body)


def _json(value: object) -> Response:
    data = msgspec.json.encode(value, enc_hook=lambda numpy_value: numpy_value.tolist())
    return Response(data, media_type="application/json")


def _refusal(request: Request, error: Exception) -> Response:
    status = 500 if isinstance(error, OSError) else _STATUS.get(type(error), 400)
    return Response(json.dumps({"error": str(error)}), status, media_type="application/json")
