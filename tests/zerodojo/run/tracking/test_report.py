import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.runs import SMALL
from tests.support import ROOT, need
from zerodojo.charts.runs import curves_of_one, ends_of
from zerodojo.run.tracking.metrics import append_row, read_rows
from zerodojo.run.tracking.report import ADVICE, symptoms
from zerodojo.run.tracking.terminal import TerminalView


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
        assert page.locator("img").count() == 0
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert "vs rollouts" in page.inner_text("table")
        assert page.locator("h2").all_inner_texts() == [
            "Strength",
            "What holds it back",
            "Training",
        ]
        assert "only 100 steps. It has not trained enough yet." in page.inner_text("body")
        titles = page.locator("figcaption").all_inner_texts()
        assert (titles[0], "Level and promotions" in titles) == (
            "Elo over the first weights",
            False,
        )
        losses = page.locator("figure", has_text="Losses").locator("svg")
        assert all(part in losses.text_content() for part in ("policy", "value", "minutes"))
        bands = page.locator("figure", has_text="Score against").locator("[fill-opacity='0.14']")
        assert (bands.count(), bands.first.bounding_box()["width"] > 50) == (3, True)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_loss_is_drawn_though_it_is_flat_or_has_one_row():
    flat = {
        "loss/policy": [(1, 0.5), (2, 0.5)],
        "loss/value": [(2, 0.3)],
        "level": [(1, 1), (2, 1)],
    }
    charts = curves_of_one(flat | {"loss/auxiliary": [(1, 0.0), (2, 0.0)]})
    assert [*charts] == ["Losses"]
    assert [curve.name for curve in charts["Losses"]] == ["policy", "value"]


def test_half_a_line_from_a_crash_spoils_no_other_row(tmp_path):
    path = tmp_path / "metrics.jsonl"
    path.write_text('{"seconds": 1}\n{"seconds": 2, "lo')
    append_row(path, {"seconds": 3})
    assert [row["seconds"] for row in read_rows(path)] == [1, 3]


def curves(**series):
    """Each name's `_` is a slash. A strength gets an interval of a tenth to each side."""
    found = {name.replace("_", "/", 1): [*enumerate(values)] for name, values in series.items()}
    for name in [name for name in found if name.startswith("strength/")]:
        for end, shift in zip(ends_of(name), (-0.1, 0.1), strict=True):
            found[end] = [(at, value + shift) for at, value in found[name]]
    return found


FLAT, RISING = [0.5, 0.5, 0.55], [0.5, 0.7, 0.9]


@pytest.mark.parametrize(
    ("series", "cause"),
    [
        ({"strength_vs_random": RISING, "loss_policy": [0.001] * 9}, None),
        ({"waiting_learner": [0, 0.9, 0.9]}, "Self-play is the bottleneck"),
        ({"waiting_actors": [0.9, 0.9]}, None),
        ({"waiting_actors": [1.9, 1.9]}, "The learner is the bottleneck"),
        ({"strength_vs_random": FLAT, "loss_value": [0.001] * 9}, "Every game ends"),
        ({"strength_vs_random": FLAT, "loss_policy": [1, 0, 0, 0]}, "The search only repeats"),
        ({"strength_level_1": FLAT, "loss_policy": [1] * 9}, "The network cannot see"),
        ({"strength_vs_random": [*RISING, 0.6]}, "The network is overfitting"),
        ({"strength_vs_previous": [*RISING, 0.6]}, None),
        ({"strength_level_2": RISING[::-1]}, "The learning rate has started high"),
        ({"level": [1, 1], "curriculum_success": [0.6]}, "The promotion threshold"),
        ({"level": [1, 2], "curriculum_success": [0.6]}, None),
    ],
)
def test_the_report_names_what_holds_a_run_back(series, cause):
    found = symptoms(curves(**series), {"steps": 9_000, "actors": 2, "top_level": 3})
    assert [ADVICE[name][0][: len(cause or "")] for name, _ in found] == [cause] * bool(cause)


def test_its_advice_is_that_of_the_manual():
    page = re.sub(r"\[(.*?)]\(.*?\)", r"\1", (ROOT / "docs/not-learning.md").read_text())
    assert [advice for advice in ADVICE.values() if " | ".join(advice) not in page] == []


def test_the_terminal_says_what_is_happening_before_the_first_step(capsys):
    view, speed = TerminalView(False, 1_000), "speed/positions_per_second"
    view.show_row(0, {"steps": 0, "positions": 320, speed: 50})
    view.show_row(0.5, {"steps": 9, "episodes": 4, "loss/policy": 1, "loss/auxiliary": 0, speed: 0})
    assert capsys.readouterr().err.splitlines() == [
        "  0%  time 0:00  now filling the replay: 320 of 1,000 positions",
        " 50%  time 0:00  steps 9  episodes 4  loss 1.000 policy  speed 50 positions/s",
    ]
