"""The app runs the code in a stranger's run only if it was started with --trust."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.support import ROOT
from tests.zerodojo.run.test_trust import configure
from tests.zerodojo.web.conftest import PATIENCE_MS
from tests.zerodojo.web.serving import Server
from tests.zerodojo.web.using import button


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--trust",)], ids=["plain", "trusting"])
def test_resuming_a_sent_run_needs_trust(browser, tmp_path, flags):
    run = shutil.copytree(ROOT / "tests" / "released" / "format1", tmp_path / "runs" / "sent")
    (run / "callbacks").mkdir()
    (run / "callbacks" / "evil.py").write_text("raise SystemExit('it has run')")
    configure(run, run={"callbacks": ["callbacks/evil.py"]})
    server = Server(tmp_path, *flags)
    try:
        with browser.new_context(base_url=server.ready().url) as context:
            (page := context.new_page()).set_default_timeout(PATIENCE_MS)
            page.goto("/run?name=sent")
            button(page, "Resume").click()
            button(page, "Go on").click()
            expect(page.locator(".dialog .fault")).to_contain_text(
                "it has run" if flags else "add --trust"
            )
    finally:
        server.kill_all()
