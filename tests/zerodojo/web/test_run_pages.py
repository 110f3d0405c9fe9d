import json
import shutil

import pytest
from playwright.sync_api import expect

import zerodojo
from tests.runs import SMALL
from tests.zerodojo.web.using import button, choose, download, fits_a_phone, says, upload
from zerodojo.charts.runs import curves_of_one
from zerodojo.run.config.loading import load_config
from zerodojo.run.config.schema import RunSettings
from zerodojo.run.config.stored import public_config
from zerodojo.run.tracking.metrics import LiveStatus, append_row
from zerodojo.run.watchdog import Watchdog
from zerodojo.web.library import Library
from zerodojo.web.training.forms import checked

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.mark.slow
def test_a_run_is_started_watched_stopped_resumed_played_and_compared(visit, server):
    page = visit("/runs")
    button(page, "Start a run").click()
    choose(page, "Game", "Connect Four")
    choose(page, "Cluster", "One process")
    for name, extra, fault in (
        ("../out", "", "A run's name is up to 60"),
        ("tiny", "reward.function=os:system", "cannot be set from the browser"),
        ("tiny", "net.widht=8", "did you mean net.width?"),
    ):
        page.get_by_label("Name").fill(name)
        page.get_by_label("Extra overrides").fill(extra)
        button(page, "Start").click()
        expect(page.locator(".dialog .fault")).to_contain_text(fault)
    assert not (server.runs / "tiny").exists()
    page.get_by_label("Seed").fill("7")
    choose(page, "Network", "Table network")
    extra = [*SMALL[1:], "net=sparse", "inference.backend=numba", "replay.backend=sqlite"]
    page.get_by_label("Extra overrides").fill(" ".join(extra))
    button(page, "Start").click()

    says(page, "running")
    run = zerodojo.Run(server.runs / "tiny")
    assert (run.config["seed"], run.config["cluster"]["kind"]) == (7, "inline")
    expect(page.get_by_text("1 of 1 alive")).to_be_visible()
    expect(page.locator(".sample .stone").first).to_be_visible()
    expect(page.get_by_role("img", name="Losses")).to_contain_text("policy")
    button(page, "Stop").click()
    says(page, "interrupted")
    steps = run.summary["steps"]
    expect(page.locator("[data-fact=steps]")).to_have_text(f"{steps:,}")
    button(page, "Resume").click()
    page.get_by_label("Extra overrides").fill("stop.steps=5")
    button(page, "Go on").click()
    says(page, "finished")
    assert run.summary["steps"] == steps + 5

    checkpoint = page.locator(".models > div", has_text=f"step {steps:,}")
    model = zerodojo.load(download(page, checkpoint.get_by_role("link", name="Download")))
    assert (model.net["kind"], model.info["steps"]) == ("sparse", steps)
    fits_a_phone(page)
    checkpoint.get_by_role("link", name="Play Connect Four").click()
    expect(page.get_by_label("Opponent")).to_have_value(f"tiny: step {steps:,}")
    says(page, "Your move")
    page.locator('[data-move="4"]').first.click()
    says(page, "Yellow played")
    page.get_by_role("switch", name="Heat map").click()
    button(page, "Hint").click()
    expect(page.locator(".spot.hint .heat")).to_be_visible()

    copy = shutil.copytree(run.path, server.runs / MARKUP, copy_function=shutil.copy)
    live = run.live | {"wandb_url": "https://wandb.example/run"}
    (copy / "live.json").write_text(json.dumps(live))
    page.goto("/runs")
    for name in ("tiny", MARKUP):
        expect(page.get_by_role("img", name="Policy loss")).to_contain_text(name)
    fits_a_phone(page)
    page.get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.get_by_role("link", name="W&B")).to_have_attribute("href", live["wandb_url"])
    assert page.locator("img[onerror]").count() == 0


def test_an_upload_must_be_a_model_and_its_name_stays_text(visit):
    page, content = visit("/runs"), zerodojo.load("figure_sudoku").to_bytes()
    upload(page, "Upload a model", "cut.safetensors", content[:-9])
    expect(page.get_by_text("cut.safetensors: The model is cut short or damaged.")).to_be_visible()
    upload(page, "Upload a model", f"{MARKUP}.safetensors", content)
    listed = page.locator(".models > div", has_text=f"Upload: {MARKUP}")
    assert download(page, listed.get_by_role("link", name="Download")) == content
    listed.get_by_role("link", name="Play Figure-Sudoku").click()
    expect(page.get_by_label("Model", exact=True)).to_have_value(f"Upload: {MARKUP}")


@pytest.mark.parametrize(
    "override",
    [
        "run.dir=5",
        "game=own.py",
        "+net._target_=os.system",
        "net._target_=1",
        "hydra.run.dir=1",
        "hydra/launcher=basic",
        "wandb.project=${oc.env:HOME}",
        "net=../../own",
        "net@run=conv",
        "~seed",
        "--help",
        "seed=1,2",
    ],
)
def test_a_form_takes_no_code_path_or_resolver(override):
    with pytest.raises(zerodojo.InputError):
        checked(f"seed=1 {override}")


def test_a_form_takes_every_number_and_no_key_that_names_a_place():
    numbers = [
        f"{section}.{key}={json.dumps(value)}"
        for section, settings in public_config(load_config(["game=sudoku"])).items()
        for key, value in (settings.items() if isinstance(settings, dict) else ())
        if isinstance(value, int | float)
    ]
    assert len(numbers) > 50
    assert [override for number in numbers for override in checked(number)] == numbers
    for key in ("run.from_model", "replay.url", "reward.function", "cluster.address", "game.name"):
        with pytest.raises(zerodojo.InputError, match="cannot be set from the browser"):
            checked(f"{key}=1")


def test_no_name_and_no_link_leads_out_of_the_runs_folder(tmp_path):
    outside, root = tmp_path / "outside", tmp_path / "runs"
    for folder in (outside, root / "own", root / "sweep" / "0"):
        folder.mkdir(parents=True)
        (folder / "config.yaml").write_text("game: {name: sudoku}")
    model = zerodojo.load("figure_sudoku")
    model.save(outside / "model.safetensors")
    (root / "linked").symlink_to(outside)
    (root / "own" / "model.safetensors").symlink_to(outside / "model.safetensors")
    library = Library(root)
    assert set(library.runs()) == {"own", "sweep/0"}
    for name in ("../outside", str(outside), "linked/model.safetensors", "own/model.safetensors"):
        with pytest.raises(zerodojo.InputError, match="there is no model"):
            library.load(name)
    for name in ("../x", "/x", "${oc.env:HOME}", ".hidden", "own", "linked"):
        with pytest.raises(zerodojo.InputError):
            library.new_run_folder(name, "sudoku")
    kept = {library.keep_upload("../../x", model.to_bytes()).path for _ in range(2)}
    assert [path.parent for path in kept] == [root / "uploaded-models" / "figure_sudoku"] * 2


def test_an_actor_is_starting_then_alive_then_silent(tmp_path):
    now = [0.0]
    watchdog, live = (
        Watchdog(RunSettings(), print, lambda: now[0]),
        LiveStatus(tmp_path / "live.json"),
    )
    (tmp_path / "config.yaml").touch()
    for index in (0, 1):
        live.hear_actor({"index": index, "backend": "onnx", "weights_version": 3, "sample": "x"})
        watchdog.hear_actor(index)
    for now[0] in range(12):
        watchdog.hear_actor(1)
        watchdog.check()
    live.write({}, [watchdog.health(index) for index in range(3)])
    actors = zerodojo.Run(tmp_path).live["actors"]
    assert [actor["health"] for actor in actors] == ["silent", "alive", "starting"]


def test_a_long_curve_is_thinned_but_keeps_every_promotion(tmp_path):
    rows = [{"seconds": n, "level": 1 + n // 600, "loss/policy": 1 / (n + 1)} for n in range(1500)]
    (tmp_path / "config.yaml").touch()
    for row in (*rows, {"seconds": 1500, "loss/policy": float("nan")}):
        append_row(tmp_path / "metrics.jsonl", row)
    curves = curves_of_one(zerodojo.Run(tmp_path).curves)
    assert 200 <= len(curves["Losses"][0].points) <= 400
    assert curves["Level and promotions"][0].points[1:-1] == [(10, 2), (20, 3)]
