"""Keeps other web sites out. Any page that the user visits can aim requests at a local port."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOCAL = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?", re.IGNORECASE)

_HEADERS = {
    # Vega compiles its expressions, so it needs eval. fhat writes them all, and none comes from a request.
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'unsafe-eval'; img-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self'; frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def _ours(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _LOCAL.fullmatch(host) or headers.get("origin", f"http://{host}") != f"http://{host}":
        return False
    # An image or script on another site sends no Origin. A link from one, as in course notes, is welcome.
    link = scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
    return link or headers.get("sec-fetch-site", "none") in ("none", "same-origin")


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan" or _ours(scope):
            await self.app(scope, receive, protected)
        else:
            refusal = "The lab answers only its own pages. Open the address that `fhat lab` printed."
            await PlainTextResponse(refusal, 403)(scope, receive, protected)
