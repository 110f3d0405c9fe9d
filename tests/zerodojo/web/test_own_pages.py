"""`serve --game`, and the jobs on a run's page, in a browser."""

import json
import re
import shutil

import onnx
import psutil
import pytest
import yaml
from playwright.sync_api import expect

import zerodojo
from tests.runs import Command
from tests.support import ROOT, wait_for
from tests.zerodojo.web.own_games import DROPS, FRAGILE, LETTERS, MARKUP
from tests.zerodojo.web.serving import Server, ask, free_port
from tests.zerodojo.web.using import button, choose, download, fits_a_phone, says, spot
from zerodojo.web.library import Library
from zerodojo.web.training.requests import Requests

EXAMPLES = ROOT / "examples"


def stand_in_run(folder, game, name, params, seed=0):
    """With an untrained model, and a copy of the game that must never be run."""
    folder.mkdir(parents=True)
    (folder / "game.py").write_text("raise SystemExit('the copy was run')")
    settings = {"name": name, "source": "game.py", "params": params}
    config = {"format": 1, "game": settings, "search": {"simulations": 8 + seed}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    (folder / "summary.json").write_text(json.dumps({"format": 1, "status": "finished"}))
    rules = zerodojo.make_game(game, params=params)
    zerodojo.load("untrained", rules).save(folder / "model.safetensors")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    files = {"fragile.py": FRAGILE, "drops.py": DROPS, "letters.py": LETTERS, "mood": "good"}
    for name, text in files.items():
        (folder / name).write_text(text)
    for seed, name in enumerate(("row", MARKUP)):
        stand_in_run(folder / "runs" / name, EXAMPLES / "in_a_row", "in_a_row", {"rows": 4}, seed)
    stand_in_run(folder / "runs" / "dots", EXAMPLES / "dots_and_boxes.py", "dots_and_boxes", {})
    games = [EXAMPLES / name for name in ("in_a_row", "tricks.py", "pig.py(goal=10)")]
    games += ["fragile.py:Fragile", "drops.py", "letters.py"]
    server = Server(folder, *(word for game in games for word in ("--game", game)))
    try:
        yield server.ready()
    finally:
        server.kill_all()


@pytest.fixture(scope="module")
def profile(browser, server):
    with browser.new_context(base_url=server.url, reduced_motion="reduce") as context:
        yield context


def has_pieces(page, count):
    expect(page.locator(".own-cell .own-stone:not(.aimed)")).to_have_count(count)


def tick(page, label, *options):
    page.locator(".q-select:visible", has=page.get_by_label(label, exact=True)).click()
    for option in options:
        page.get_by_role("option", name=option, exact=True).click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_have_count(0)


def workers(server):
    children = psutil.Process(server.process.pid).children()
    return [one for one in children if "zerodojo.web.training.worker" in one.cmdline()]


@pytest.mark.slow
def test_a_runs_model_is_played_on_the_board_that_it_records(visit):
    page = visit("/run?name=row")
    page.get_by_role("link", name="Play In a row").click()
    expect(page.get_by_label("Opponent")).to_have_value("row: newest")
    expect(page.get_by_role("gridcell")).to_have_count(4 * 6)
    fits_a_phone(page)
    spot(page, "c2").dblclick()
    says(page, "Player 2 played")
    has_pieces(page, 2)
    expect(page.get_by_role("gridcell", name="c2, player 1")).to_be_visible()
    button(page, "Hint").click()
    says(page, "chance of winning")
    says(page, f"Try {page.locator('.own-cell.hinted').get_attribute('data-move')}.")
    page.reload()
    has_pieces(page, 2)
    page.keyboard.press("Control+z")
    has_pieces(page, 0)
    choose(page, "Opponent", "Baseline: random")
    choose(page, "You play", "Every side")
    button(page, "New game").click()
    expect(page.get_by_role("gridcell")).to_have_count(6 * 6)
    for count, move in enumerate(["a1", "a2", "b1", "b2", "c1", "c2", "d1"], 1):
        spot(page, move).click()
        has_pieces(page, count)
    says(page, "Player 1 played d1. Player 1 wins.")


def test_discs_fall_by_pointer_and_by_keyboard(visit):
    page = visit("/")
    page.get_by_role("link", name="Drops").click()
    says(page, "Your move")
    choose(page, "You play", "Every side")
    page.get_by_role("gridcell", name="row 1 column 2").click()
    expect(page.get_by_role("gridcell", name="row 3 column 2, player 1")).to_be_visible()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.get_by_role("gridcell", name="row 3 column 3, player 2")).to_be_visible()


def test_a_cell_with_several_moves_offers_them_and_two_opponents_reply(visit):
    page = visit("/own/letters")
    says(page, "Your move")
    cell = page.get_by_role("gridcell", name="row 2 column 3")
    cell.click()
    expect(page.locator(".own-moves button")).to_have_text(["S5", "O5"])
    button(page, "O5").click()
    says(page, "Player 3 played")
    expect(cell).to_have_text("O")
    expect(page.locator(".own-caption")).to_have_text("3 written")


def test_a_dice_game_has_a_button_for_each_move(visit):
    page = visit("/own/pig")
    says(page, "Your move")
    choose(page, "You play", "Every side")
    expect(button(page, "hold")).to_be_disabled()
    button(page, "roll").click()
    log = page.locator(".own-log")
    expect(log).to_have_text(re.compile(r"1\. Player 1: roll \([1-6]\)"))
    face = int(log.inner_text()[-2])
    stake = f"A has {face} at stake" if face > 1 else "B has 0 at stake"
    expect(page.locator(".own-drawing")).to_contain_text(stake)
    fits_a_phone(page)


def test_the_other_hand_never_reaches_the_browser(visit):
    page, frames = visit("/"), []

    def keep(frame):
        frames.append(frame)

    page.on("websocket", lambda socket: socket.on("framereceived", keep))
    page.goto("/own/tricks")
    says(page, "Your move")
    drawing, log = page.locator(".own-drawing"), page.locator(".own-log")
    hand = set(drawing.inner_text().partition("hand: ")[2].split())
    assert len(hand) == 7
    for _ in range(3):
        before = log.inner_text()
        page.locator(".own-cell.open").first.click()
        expect(log).not_to_have_text(before)
        says(page, "Your move")
    button(page, "Hint").click()
    says(page, "Try")
    shown = set(re.findall(r"[cdhs][1-6]", log.inner_text()))
    sent = set(re.findall(r"(?<![\w-])[cdhs][1-6](?![\w-])", " ".join(frames).replace("\\n", " ")))
    assert hand < sent == hand | shown


def test_a_fault_in_the_games_code_is_named_and_its_text_stays_text(visit, server):
    page, mood = visit("/own/fragile"), server.runs.parent / "mood"
    expect(page.locator(".own-drawing")).to_have_text(f"{MARKUP} 0")
    mood.write_text("bad")
    button(page, MARKUP).click()
    line = FRAGILE.splitlines().index(f'            raise SystemExit("{MARKUP}")') + 1
    fault = page.locator(".side .fault")
    expect(fault).to_have_text(
        f"The game's code failed. fragile.py, line {line}: SystemExit: {MARKUP}"
    )
    mood.write_text("good")
    button(page, MARKUP).click()
    expect(page.locator(".own-drawing")).to_have_text(f"{MARKUP} 2")
    expect(fault).to_be_hidden()
    assert page.locator("img[onerror]").count() == 0


def test_the_browser_cannot_name_code(visit, server):
    for name in ("drops.py", EXAMPLES / "othello.py", "dots_and_boxes"):
        assert b"No such game" in ask(f"{server.url}/own/{name}").content
    page = visit("/run?name=dots")
    page.get_by_role("tab", name="Export").click()
    expect(page.get_by_text("only if it was started with it")).to_be_visible()
    expect(button(page, "Export to ONNX")).to_be_disabled()
    with pytest.raises(zerodojo.InputError, match="only if it was started with it"):
        Requests(Library(server.runs), "dots").export("dots/model.safetensors")


def test_a_job_follows_no_link_out_of_the_runs_folder_and_has_a_limit(server, tmp_path):
    run = shutil.copytree(ROOT / "tests" / "released" / "format1", tmp_path / "run")
    requests = Requests(Library(tmp_path), "run")
    assert requests.tournament(None, 10, None).options["entrants"] == [str(run)]
    with pytest.raises(zerodojo.InputError, match="could be 66,000 games"):
        requests.tournament(None, 1_000, None)
    with pytest.raises(zerodojo.InputError, match="'gtp:true' is no longer there"):
        requests.tournament(["random", "gtp:true"], 10, None)
    (run / "checkpoints" / "out.safetensors").symlink_to(server.runs / "row" / "model.safetensors")
    with pytest.raises(zerodojo.InputError, match="leads out of the runs folder"):
        requests.tournament(None, 10, None)


def test_a_faulty_file_is_refused_at_the_start(tmp_path):
    (tmp_path / "bad.py").write_text("import zerodojo\n\nclass Bad(zerodojo.Game:\n")
    command = Command(tmp_path, ["serve", "--port", free_port(), "--game", "bad.py"])
    try:
        assert re.fullmatch(r"error: bad\.py, line 3: .*\n", command.finish(2).err)
    finally:
        command.kill_all()


@pytest.mark.slow
def test_runs_are_compared_rated_and_exported_as_by_the_commands(visit, server, tmp_path):
    page, game = visit("/run?name=row"), EXAMPLES / "in_a_row"
    runs, result = [server.runs / "row", server.runs / MARKUP], page.locator(".run-result")
    expect(button(page, "Compare the runs")).to_be_enabled()
    page.get_by_role("link", name="Compare, tournament, export").click()
    expect(button(page, "Compare the runs")).to_be_in_viewport()
    button(page, "Compare the runs").click()
    expect(page.get_by_text("Choose 1 to 11 other runs.")).to_be_visible()
    tick(page, "Other runs", MARKUP)
    page.get_by_label("Games a pair").fill("1001")
    button(page, "Compare the runs").click()
    expect(page.get_by_text("must be a whole number from 1 to 1,000")).to_be_visible()
    page.get_by_label("Games a pair").fill("4")
    page.get_by_label("Simulations").fill("0")
    button(page, "Compare the runs").click()
    found = zerodojo.compare(*runs, games=4, simulations=0, game=game, out=tmp_path / "own.html")
    expect(result.locator(".verdict")).to_have_text(found.verdict)
    expect(result).to_contain_text(f"search.simulations=9: {MARKUP}")
    assert download(page, result.get_by_role("link")) == found.page.read_bytes()
    fits_a_phone(page)

    page.get_by_role("tab", name="Tournament").click()
    choose(page, "Between", "Players that I choose")
    tick(page, "Players", "row: newest", "Baseline: random")
    page.get_by_label("Simulations").fill("8")
    button(page, "Play the tournament").click()
    rows = zerodojo.tournament(game, runs[0], "random", games=40, simulations=8)
    for row, line in zip(rows, (1, 2), strict=True):
        cells = result.locator("tr").nth(line).locator("td")
        expect(cells.first).to_contain_text(
            "random" if row["player"] == "random" else "row: newest"
        )
        expect(cells.nth(2)).to_have_text(f"{row['score']:.1%}")

    page.get_by_role("tab", name="Export").click()
    button(page, "Export to ONNX").click()
    graph = onnx.load_from_string(download(page, page.get_by_text("Download the ONNX file"))).graph
    widths = {one.name: one.type.tensor_type.shape.dim[1].dim_value for one in graph.output}
    assert widths == {"logits": 4 * 6, "values": 2}
    assert page.locator("img[onerror]").count() == 0


@pytest.mark.slow
def test_a_long_job_holds_up_no_tab_can_be_cancelled_and_ends_with_the_server(visit, server):
    """The last test, as it stops the server."""
    page = visit("/run?name=row")
    tick(page, "Other runs", MARKUP)
    page.get_by_label("Games a pair").fill("1000")
    page.get_by_label("Simulations").fill("3000")
    button(page, "Compare the runs").click()
    expect(page.get_by_label("Progress of compare")).to_be_visible()
    other = visit("/own/drops")
    spot(other, "0").click()
    says(other, "Player 2 played")
    other.goto("/run?name=row")
    button(other, "Cancel").click()
    expect(page.get_by_text("It was cancelled.")).to_be_visible()
    assert not workers(server)
    button(page, "Compare the runs").click()
    wait_for(lambda: workers(server), "the job")
    server.stop()
    wait_for(lambda: not server.family(), "the end of the job")
