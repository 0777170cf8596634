"""Who may talk to the app: this machine's browser, from the app's own page, with the launch token."""

import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
MAX_UPLOAD_MB = 500
TOO_LARGE = f"An upload can be at most {MAX_UPLOAD_MB} MB. Open a larger file with: surveyml app FILE"

_POLICY = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
"""Headers that keep the page from loading or sending anything elsewhere, and from being framed."""


@dataclass(frozen=True)
class Guard:
    """The token is the start of every path. A cookie would also be sent to this machine's other servers."""

    app: ASGIApp
    port: int
    token: str

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/{self.token}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_POLICY)
            await send(message)

        if (refusal := self._refusal(scope)) is None:
            await self.app({**scope, "root_path": f"/{self.token}"}, receive, send_with_policy)
        else:
            await refusal(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, (token, slash, _) = Headers(scope=scope), scope["path"][1:].partition("/")
        host, hosts = headers.get("host", ""), [f"{name}:{self.port}" for name in (LOOPBACK, "localhost")]
        # A browser names the origin of every press and upload, but not of a page that the user opens.
        origin = headers.get("origin", f"http://{host}" if scope.get("method") == "GET" else "")
        if host not in hosts or origin != f"http://{host}":
            return PlainTextResponse("surveyml answers only its own page, on this machine.", 403)
        if not secrets.compare_digest(token.encode(), self.token.encode()):
            return PlainTextResponse("Open the whole address that `surveyml app` printed.", 403)
        if not slash:
            return RedirectResponse(f"/{token}/")
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_UPLOAD_MB * 10**6:
            return PlainTextResponse(TOO_LARGE, 413)
        return None
