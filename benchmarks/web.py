"""The web app's two speed targets, in a real browser: the first page, and a reply.

python -m benchmarks.web --starts 3 --replies 10

Run it twice after an install: the very first use of a game compiles its kernels.
"""

import argparse
import json
import random
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from playwright.sync_api import Browser, Page, sync_playwright

GAMES = ("connect4", "renju", "gomoku", "rummikub")
_PATIENCE_MS = 300_000
_PERSONS_TURN = re.compile(r"Your (move|turn)|wins?[.!]|A draw")
# Timed in the page, from the click until the status says that the agent has answered.
_TIME_A_REPLY = """(control) => new Promise((resolve) => {
    const status = [...document.querySelectorAll(".status")].find((one) => one.checkVisibility());
    const started = performance.now();
    const observer = new MutationObserver(() => {
        if (status.textContent.includes("thinking")) return;
        observer.disconnect();
        resolve((performance.now() - started) / 1000);
    });
    observer.observe(status, { childList: true, characterData: true, subtree: true });
    control.click();
})"""


@contextmanager
def first_page(browser: Browser) -> Iterator[tuple[Page, float]]:
    """A new server's first page in a browser with an empty cache, and the seconds until then."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    page = browser.new_page(base_url=f"http://127.0.0.1:{port}")
    page.set_default_timeout(_PATIENCE_MS)
    with tempfile.TemporaryDirectory() as runs:
        options = "--no-browser", f"--port={port}", f"--runs={runs}"
        started = time.perf_counter()
        server = subprocess.Popen([sys.executable, "-m", "zerodojo", "serve", *options])
        try:
            _wait_for_port(port, server)
            page.goto("/", wait_until="commit")
            page.get_by_role("heading", level=1).wait_for()
            yield page, time.perf_counter() - started
        finally:
            page.close()
            server.terminate()
            server.wait()


def _wait_for_port(port: int, server: "subprocess.Popen[bytes]") -> None:
    while server.poll() is None:
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.01)
    sys.exit("the server did not start")


def reply_seconds(page: Page, game: str, count: int) -> list[float]:
    """The person plays at random and with no pause, even for the very first move."""
    rng, seconds = random.Random(0), list[float]()
    page.goto(f"/{game}")
    status = page.locator(".status:visible").filter(has_text=_PERSONS_TURN)
    while len(seconds) < count:
        if "Your" not in status.inner_text():
            page.get_by_role("button", name="New game").click()
            status.filter(has_text="Your").wait_for()
        moves = page.locator('.spot[aria-label$="empty"]').all()
        control = rng.choice(moves) if moves else page.get_by_role("button", name="Draw")
        seconds.append(control.evaluate(_TIME_A_REPLY))
    return seconds


def _figures(seconds: list[float]) -> str:
    figures = {"first": seconds[0], "median": statistics.median(seconds), "slowest": max(seconds)}
    return json.dumps({name: round(value, 2) for name, value in figures.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=3)
    parser.add_argument("--replies", type=int, default=10)
    parser.add_argument("--games", nargs="+", default=GAMES)
    given = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("skipped: chromium is not installed")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[offline])
        starts = []
        for _ in range(given.starts):
            with first_page(browser) as (_page, seconds):
                starts.append(seconds)
        print("first page", _figures(starts), flush=True)
        with first_page(browser) as (page, _seconds):
            for game in given.games:
                print(game, "reply", _figures(reply_seconds(page, game, given.replies)), flush=True)


if __name__ == "__main__":
    main()
