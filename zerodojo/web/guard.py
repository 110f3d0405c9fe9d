"""Stands before every request and websocket: the host, the origin, the token and the size."""

import hashlib
import hmac
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_MODEL_BYTES = 100 * 2**20
_MOST_BODY_BYTES = MOST_MODEL_BYTES + 2**16
"""The largest upload, and the form around it."""
# Vue compiles its templates in the page, which needs `eval`.
_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-inline' 'unsafe-eval';"
    " style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none';"
    " form-action 'self'; base-uri 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]
_ASK_FOR_TOKEN = """<!doctype html><html lang="en"><title>zerodojo</title>
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<style>:root { color-scheme: light dark; font: 1rem/1.6 system-ui } input, button { font: inherit }
form { max-width: 24rem; margin: 20vh auto; padding: 1rem }</style>
<form><h1>zerodojo</h1><p>%s</p>
<label>Token <input name="token" type="password" autofocus></label> <button>Open</button></form>"""


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, host: str) -> None:
        self._app, self._token, self._names = app, token, ("localhost", host.lower())
        # Browsers send a cookie to every port of a host, so it is not the token itself.
        self._pass = _digest(f"cookie {token}")
        self._cookie = f"zerodojo-{_digest(self._pass)[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._answer(HTTPConnection(scope))
        if answer and scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await (answer or self._app)(scope, receive, send_with_headers)

    def _answer(self, request: HTTPConnection) -> Response | None:
        """None lets the request through."""
        headers = request.headers
        if self._token is None and not self._is_local(headers.get("host", "")):
            # Another site can point its own name at 127.0.0.1, and is then of the same origin.
            return PlainTextResponse("Open this app as localhost, or give it a token.", 403)
        if _comes_from_another_site(request):
            return PlainTextResponse("Another site's page may not use this app.", 403)
        if self._token is not None and (answer := self._check_token(request, self._token)):
            return answer
        if "transfer-encoding" in headers:
            return PlainTextResponse("An upload must state its length.", 411)
        if int(headers.get("content-length", 0)) > _MOST_BODY_BYTES:
            return PlainTextResponse(f"An upload is at most {MOST_MODEL_BYTES // 2**20} MB.", 413)
        return None

    def _is_local(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ip_address(name).is_loopback
        return False

    def _check_token(self, request: HTTPConnection, token: str) -> Response | None:
        if (typed := request.query_params.get("token")) is not None:
            if not _same(typed.strip(), token):
                return HTMLResponse(_ASK_FOR_TOKEN % "That is not the token.", 401)
            # Out of the address bar, and so out of the history and of screenshots.
            url = request.url.remove_query_params("token")
            place = "/" + url.path.lstrip("/\\") + (f"?{url.query}" if url.query else "")
            response = RedirectResponse(place, 303)
            response.set_cookie(self._cookie, self._pass, httponly=True, samesite="lax")
            return response
        has_cookie = _same(request.cookies.get(self._cookie, ""), self._pass)
        if has_cookie or _same(request.headers.get("authorization", ""), f"Bearer {token}"):
            return None
        return HTMLResponse(_ASK_FOR_TOKEN % "This app asks for the token of its server.", 401)


def _comes_from_another_site(request: HTTPConnection) -> bool:
    """A link from elsewhere may open a page, as opening one changes nothing."""
    headers = request.headers
    if (origin := headers.get("origin")) is not None:
        return origin.partition("://")[2].lower() != headers.get("host", "").lower()
    is_link = headers.get("sec-fetch-dest") == "document" and request.scope.get("method") == "GET"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(_digest(given), _digest(secret))
