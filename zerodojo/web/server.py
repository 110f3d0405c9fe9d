"""`zerodojo serve`: the address, the token, the routes and the server."""

import os
import secrets
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Sequence
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from nicegui import app, ui

import zerodojo
from zerodojo.base.arguments import takes_consent
from zerodojo.web import routes
from zerodojo.web.guard import Guard
from zerodojo.web.library import Library
from zerodojo.web.shell import STATIC
from zerodojo.web.work import is_thinking

_SHORTEST_TOKEN = 16
_RECONNECT_SECONDS = 60
_TAB_SECONDS = 24 * 3600


@takes_consent
def serve(
    host: str,
    port: int,
    runs: Path,
    browser: bool,
    games: Sequence[str] = (),
    *,
    trust: bool = False,
) -> None:
    token, library = _given_token(), Library(runs)
    if games:
        from zerodojo.api.tabletop.games import own_games  # noqa: PLC0415 - the API is slow to load

        library = Library(runs, own_games(games))
    with _listen(host, port) as listener:
        address = ip_address(listener.getsockname()[0])
        shown = "localhost" if address.is_unspecified else host
        url = f"http://[{shown}]:{port}/" if ":" in shown else f"http://{shown}:{port}/"
        if token is None and not address.is_loopback:
            token = secrets.token_urlsafe(24)
            url += f"?token={token}"
        config = uvicorn.Config(
            Guard(_application(library), token, host),
            log_level="warning",
            timeout_graceful_shutdown=1,
        )
        print(f"zerodojo is at {url}\nCtrl-C ends it; runs go on.", file=sys.stderr, flush=True)
        # With no desktop, Python would start a text browser in this very terminal.
        has_desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
        if browser and sys.stderr.isatty() and has_desktop:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        _run(uvicorn.Server(config), listener)


def _run(server: uvicorn.Server, listener: socket.socket) -> None:
    # Each thread that searches would otherwise hold up every socket call by 5 ms.
    sys.setswitchinterval(0.001)
    # Uvicorn raises the signal again once it has stopped, which would skip the clean-up.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    with tempfile.TemporaryDirectory(prefix="zerodojo-", ignore_cleanup_errors=True) as scratch:
        tempfile.tempdir = scratch
        server.run([listener])
    tempfile.tempdir = None
    if is_thinking():
        # Python's own exit would abort on a thread that is inside ONNX Runtime.
        os._exit(0)


def _application(library: Library) -> FastAPI:
    routes.register(library)
    app.storage.max_tab_storage_age = _TAB_SECONDS
    application = FastAPI(openapi_url=None)
    ui.run_with(
        application,
        title="zerodojo",
        favicon=STATIC / "logo.svg",
        language="en-US",
        reconnect_timeout=_RECONNECT_SECONDS,
        binding_refresh_interval=None,
        gzip_middleware_factory=None,
        tailwind=False,
        show_welcome_message=False,
    )
    return application


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "there is no such address"
        raise zerodojo.InputError(f"cannot listen on {host!r}, port {port}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _given_token() -> str | None:
    token = os.environ.get("ZERODOJO_WEB_TOKEN") or None
    if token is None and (path := os.environ.get("ZERODOJO_WEB_TOKEN_FILE")):
        try:
            token = Path(path).read_text(errors="replace").strip()
        except OSError as error:
            raise zerodojo.InputError(f"ZERODOJO_WEB_TOKEN_FILE {path}: {error.strerror}") from None
    if token is not None and len(token) < _SHORTEST_TOKEN:
        raise zerodojo.InputError(f"the web token must have at least {_SHORTEST_TOKEN} characters")
    return token
