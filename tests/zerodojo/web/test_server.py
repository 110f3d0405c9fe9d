import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

import zerodojo
from tests.support import ROOT
from tests.zerodojo.web.serving import Server, ask
from tests.zerodojo.web.using import button, fits_a_phone
from zerodojo.web.catalog import GAMES
from zerodojo.web.server import serve

SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def test_the_app_uses_nothing_below_the_api():
    public, used = {*zerodojo.__all__, "__version__"}, set()
    for path in (ROOT / "zerodojo" / "web").rglob("*.py"):
        for node in ast.walk(ast.parse(source := path.read_text())):
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                assert not node.level, path
                modules = [f"{node.module}.{alias.name}" for alias in node.names]
            for module in modules:
                inside = r"(actors|learner|games|conf)\b|zerodojo\.(?!(web|charts|api|base)\b)"
                assert not re.match(inside, module), f"{path} imports {module}"
            if isinstance(node, ast.Attribute):
                owner = ast.unparse(node.value)
                used |= {node.attr} if owner == "zerodojo" else set()
                is_private = re.match("_(?!_|(asdict|replace|exit)$)", node.attr)
                is_own = f"self.{node.attr}" in source or f"\nclass {owner}" in source
                is_own |= owner == "super()"
                assert is_own or not is_private, f"{path} uses {owner}.{node.attr}"
    assert {"solve", "analyze", "train"} <= used <= public


def test_the_server_starts_without_loading_the_api():
    code = "import sys, zerodojo.web.server; print(*{'numba', 'onnxruntime'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_the_first_page_leads_to_every_game_and_keeps_its_theme(visit):
    page = visit("/")
    expect(page.locator(".card h2")).to_have_text([*(one.title for one in GAMES.values()), "Runs"])
    expect(page.locator("body")).to_contain_class("body--light")
    button(page, "Light or dark").press("Enter")
    expect(page.locator("body")).to_contain_class("body--dark")
    page.reload()
    expect(page.locator("body")).to_contain_class("body--dark")
    fits_a_phone(page)


def test_it_listens_on_loopback_alone_and_loads_no_ray(server):
    assert ask(f"{server.url}/download?model=none").status == 404
    process = psutil.Process(server.process.pid)
    assert {one.laddr.ip for one in process.net_connections()} == {"127.0.0.1"}
    assert not [one.path for one in process.memory_maps() if "/ray/" in one.path]


def test_another_site_can_neither_drive_nor_frame_it(server):
    own = ask(server.url)
    assert "frame-ancestors 'none'" in own.headers["content-security-policy"]
    assert ask(server.url + SOCKET, UPGRADE | {"Origin": server.url}).status == 101
    for foreign in (
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ):
        assert ask(server.url, foreign).status == 403
        assert ask(server.url + SOCKET, UPGRADE | foreign).status == 403
        assert ask(server.url + SOCKET.replace("websocket", "polling"), foreign).status == 403
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert ask(server.url, link).status == 200


def test_a_large_upload_is_refused_before_it_is_read(server):
    url = f"{server.url}/_nicegui/client/any/upload/1"
    refusal = ask(url, {"Content-Length": str(2**30)}, "POST")
    assert (refusal.status, refusal.content) == (413, b"An upload is at most 100 MB.")
    assert ask(url, {"Transfer-Encoding": "chunked"}, "POST").status == 411


def test_on_another_address_it_demands_a_token(tmp_path):
    server = Server(tmp_path, "--host", "0.0.0.0")
    try:
        token = re.search(r"\?token=(\S+)", server.ready().err)[1]
        for path in ("/", "/download?model=shipped", "/static/style.css", "/?token=wrong"):
            assert ask(server.url + path).status == 401
        assert ask(server.url + SOCKET, UPGRADE).status == 403
        admitted = ask(f"{server.url}/run?token={token}&name=x")
        assert (admitted.status, admitted.headers["location"]) == (303, "/run?name=x")
        assert token not in admitted.headers["set-cookie"]
        cookie = {"Cookie": admitted.headers["set-cookie"].partition(";")[0]}
        assert ask(server.url, cookie | {"Host": "box.example"}).status == 200
        assert ask(server.url, cookie | {"Origin": "http://other.example"}).status == 403
        assert ask(server.url, {"Authorization": f"Bearer {token}"}).status == 200
        server.stop()
    finally:
        server.kill_all()


def test_what_keeps_it_from_starting_is_named(server, tmp_path, monkeypatch):
    port = int(server.url.rpartition(":")[2])
    with pytest.raises(zerodojo.InputError, match=f"port {port}: Address already in use"):
        serve("127.0.0.1", port, tmp_path, False)
    with pytest.raises(zerodojo.InputError, match="is not a folder"):
        serve("127.0.0.1", port, Path(os.devnull), False)
    monkeypatch.setenv("ZERODOJO_WEB_TOKEN", "short")
    with pytest.raises(zerodojo.InputError, match="at least 16 characters"):
        serve("127.0.0.1", port, tmp_path, False)
