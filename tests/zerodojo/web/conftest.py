"""One server and one browser for all tests, as each takes seconds to start."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import need
from tests.zerodojo.web.serving import Server

# A first call may compile a game's kernels.
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("served"))
    try:
        yield server.ready()
        server.stop()
    finally:
        server.kill_all()


@pytest.fixture(scope="package")
def browser():
    chromium = need(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[offline])


@pytest.fixture(scope="package")
def profile(browser, server):
    return browser.new_context(base_url=server.url, reduced_motion="reduce")


@pytest.fixture
def visit(profile, server):
    """Opens a new tab. No page may raise an error or fetch from anywhere else."""
    faults = []

    def note_stranger(request):
        if not request.url.removeprefix("blob:").startswith(server.url):
            faults.append(request.url)

    def open_tab(path):
        page = profile.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", note_stranger)
        page.goto(path)
        page.wait_for_function("window.did_handshake")
        return page

    yield open_tab
    for page in profile.pages:
        page.close()
    assert not faults
    assert "Traceback" not in server.err
