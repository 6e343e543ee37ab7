"""Keeps other sites out of the table, and the page from reaching them."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class SameOrigin:
    """A link from elsewhere may open the page, but only the page may ask anything of the table."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        own = f"http://{headers.get('host')}"
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        refused = headers.get("origin", own) != own or (from_elsewhere and scope["path"] != "/")
        app = PlainTextResponse("Only the table's own page may ask", 403) if refused else self._app
        await app(scope, receive, send_with_headers)
