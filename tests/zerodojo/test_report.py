import shutil

from playwright.sync_api import sync_playwright

from tests.runs import SMALL
from tests.support import need
from zerodojo.run.tracking.metrics import append_row, read_rows


def test_the_report_draws_its_curves_offline_and_keeps_names_as_text(cli, tmp_path):
    chromium = need(shutil.which("chromium") or shutil.which("chromium-browser"), "chromium")
    folder = tmp_path / "<img src=x onerror=alert(1)>"
    options = "cluster=inline", "stop.steps=100", "run.log_seconds=0.1", "evaluation.final_games=2"
    assert cli("train", *SMALL, *options, f"run.dir={folder}").status == 0
    (folder / "report.html").unlink()
    assert cli("report", folder).status == 0

    with sync_playwright() as playwright:
        quiet = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=chromium, args=quiet)
        page, requests = browser.new_page(viewport={"width": 375, "height": 700}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "report.html").as_uri())
        assert page.inner_text("h1") == f"connect4: {folder.name}"
        assert page.locator("img, script").count() == 0
        assert len(requests) == 1
        assert "vs rollouts" in page.inner_text("table")
        losses = page.locator("figure", has_text="Losses").locator("polyline")
        assert losses.count() == 3
        strength = page.locator("figure", has_text="Strength").locator("polyline")
        assert strength.first.bounding_box()["width"] > 50
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_half_a_line_from_a_crash_spoils_no_other_row(tmp_path):
    path = tmp_path / "metrics.jsonl"
    path.write_text('{"seconds": 1}\n{"seconds": 2, "lo')
    append_row(path, {"seconds": 3})
    assert [row["seconds"] for row in read_rows(path)] == [1, 3]
