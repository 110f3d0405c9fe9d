"""Studying a game: variations, analysis, the review, the editor, links and opening rules."""

import re

import psutil
import pytest
from playwright.sync_api import expect

from tests.zerodojo.web.test_board_pages import FORK
from tests.zerodojo.web.using import (
    button,
    choose,
    dialog_closes,
    fits_a_phone,
    has_stones,
    link_of,
    load,
    moves_in,
    save,
    says,
    spot,
    upload,
)
from zerodojo.api.game_trees import read_trees

MARKUP = "<img src=x onerror=alert(1)> {{ 7 * 7 }} **b**"
RECORD = (
    f"(;GM[4]SZ[15]PB[{MARKUP}]PW[Grace]RE[W+R]ZZ[unknown];B[hh];W[hg]C[{MARKUP}]"
    "(;B[ih];W[gi])(;B[gg]C[Sharper.];W[ii]))"
)


def is_at(page, move):
    expect(page.locator(".move-list [aria-current]")).to_have_text(move)


def test_a_record_is_stepped_through_and_extended_and_loses_nothing(visit):
    page = visit("/gomoku")
    load(page, RECORD)
    expect(page.locator(".players")).to_have_text(f"{MARKUP} (Black) against Grace (White)")
    expect(page.locator(".details")).to_have_text("White won by resignation")
    expect(moves_in(page)).to_have_text(["1 h8", "2 h9", "3 i8", "3 g9", "4 i7", "4 g7"])
    expect(spot(page, "g7")).to_have_text("4")
    choose(page, "You play", "Both sides")
    page.locator("h1:visible").click()
    for key, move in [("ArrowLeft", "3 i8"), ("Shift+ArrowDown", "3 g9"), ("ArrowLeft", "2 h9")]:
        page.keyboard.press(key)
        is_at(page, move)
    expect(page.locator(".comment")).to_have_text(MARKUP)
    expect(page.locator(".side img")).to_have_count(0)

    spot(page, "j10").click()
    is_at(page, "3 j10")
    # A click gives the board the focus, and the arrows still step.
    page.keyboard.press("ArrowLeft")
    is_at(page, "2 h9")
    moves_in(page).get_by_text("j10").click()
    is_at(page, "3 j10")
    button(page, "Comment").click()
    page.get_by_label("Your comment").fill("Mine] \\ é")
    button(page, "Keep").click()
    expect(page.locator(".comment")).to_have_text("Mine] \\ é")
    page.reload()
    is_at(page, "3 j10")
    button(page, "Undo").click()
    is_at(page, "2 h9")
    button(page, "Delete from here").click()
    expect(moves_in(page)).to_have_count(1)
    button(page, "Restore").click()
    moves_in(page).get_by_text("i7").click()
    button(page, "Make this the main line").click()
    expect(moves_in(page).nth(2)).to_have_text("3 g9")

    saved = save(page, "SGF")
    (tree,) = read_trees("gomoku", saved)
    assert [(node.move, node.comment) for node in tree.nodes()][2:] == [
        ("h9", MARKUP),
        ("g9", "Sharper."),
        ("i7", ""),
        ("i8", ""),
        ("g7", ""),
        ("j10", "Mine] \\ é"),
    ]
    assert (tree.facts["black"], tree.facts["result"]) == (MARKUP, "W+R")
    assert b"ZZ[unknown]" in saved
    assert save(page, "Text") == b"h8 h9 g9 i7\n"
    expect(page.get_by_text("only the main line's moves")).to_be_visible()
    fits_a_phone(page)


@pytest.mark.slow
def test_a_pass_and_a_foul_are_shown_and_a_link_holds_them(visit):
    page = visit("/renju?moves=h8_h8")
    expect(page.get_by_text("The link holds no position: move 2: h8 is taken")).to_be_visible()
    load(page, f"{FORK} pass a1 j8")
    says(page, "Black played j8, a forbidden double three. White wins.")
    expect(page.locator(".stone.fouled")).to_have_text("11")
    expect(page.locator(".winning")).to_have_count(0)
    page.goto(link_of(page))
    says(page, "a forbidden double three")
    moves_in(page).get_by_text("pass").click()
    says(page, "Black passed.")
    has_stones(page, 8)


@pytest.mark.slow
def test_a_position_is_set_up_and_a_link_holds_it(visit):
    page = visit("/gomoku?size=9&rule=standard&moves=a1")
    has_stones(page, 1)
    button(page, "Set up").click()
    button(page, "White").click()
    for point in ("c5", "d5", "e5", "f5", "g1", "g1"):
        spot(page, point).click()
    button(page, "White to move").click()
    button(page, "Done").click()
    says(page, "Your move, as White")
    address = link_of(page)
    assert address.endswith("?v=1&rule=standard&size=9&turn=white&black=a1&white=c5_d5_e5_f5")
    page = visit(address)
    has_stones(page, 5)
    # With the keyboard alone: the focus starts in the centre.
    page.locator("[role=gridcell][tabindex='0']").focus()
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    says(page, "White played g5. You win!")


@pytest.mark.slow
def test_connect_four_is_reviewed_and_the_study_is_saved_with_the_better_line(visit):
    page = visit("/connect4?moves=4_1_4_1_4_1_7_1")
    says(page, "Yellow wins")
    button(page, "Review the game").click()
    expect(page.locator(".summary")).to_contain_text("Red: 1 blunder")
    page.locator(".faults button", has_text="7??").click()
    says(page, "Red played column 7. Blunder: 100% → 0%. Better was column 4.")
    expect(page.locator(".spot.better")).to_have_accessible_name(re.compile("column 4 row 4"))
    button(page, "Add the better line").click()
    says(page, "Red played column 4. You win!")
    study = save(page, "Study")
    button(page, "New game").click()
    has_stones(page, 0)
    button(page, "Load").click()
    upload(page, "Upload a file", "study.json", study)
    dialog_closes(page)
    expect(moves_in(page).nth(6)).to_have_text("7 7")
    expect(page.locator(".variation")).to_have_text("7 4")
    page.locator(".chances").click(position={"x": 30, "y": 30})
    has_stones(page, 0)


@pytest.mark.slow
def test_the_analysis_deepens_until_its_tab_closes(visit, server):
    page = visit("/connect4")
    page.get_by_role("switch", name="Analysis").click()
    lines, effort = page.locator(".best-lines li"), page.locator(".effort")
    expect(lines).to_have_text([re.compile(r"\d+%\s*[1-7]{2}")] * 4)
    expect(page.locator(".candidate")).to_have_count(4)
    expect(effort).not_to_have_text(effort.inner_text())
    lines.first.locator("button").nth(1).click()
    has_stones(page, 2)
    load(page, "4433")
    expect(effort).to_have_text("Solved")
    expect(lines.first).to_contain_text("Win")
    button(page, "Start").click()
    expect(effort).to_contain_text("simulations")
    page.close()
    process = psutil.Process(server.process.pid)
    assert any(process.cpu_percent(0.5) < 3 for _ in range(60)), "the server never came to rest"


@pytest.mark.slow
def test_two_agents_play_each_other_and_can_be_paused(visit):
    page = visit("/gomoku?moves=h8_a1_i8_a3_j8_a5_k8_g8")
    says(page, "Your move")
    choose(page, "Opponent", "random")
    choose(page, "You play", "Neither")
    says(page, "Black played l8. Black wins.")
    choose(page, "First player", "random")
    button(page, "New game").click()
    says(page, "is thinking")
    expect(moves_in(page).nth(1)).to_be_visible()
    button(page, "Pause").click()
    says(page, "is to move")
    count = moves_in(page).count()
    button(page, "Play on").click()
    expect(moves_in(page).nth(count)).to_be_visible()


@pytest.mark.slow
def test_swap2_is_played_against_the_agent(visit):
    page = visit("/gomoku")
    says(page, "Your move")
    choose(page, "Strength", "Casual")
    choose(page, "Opening rule", "Swap2")
    button(page, "New game").click()
    says(page, "Place the first stone")
    page.reload()
    expect(page.get_by_label("Opening rule")).to_have_value("Swap2")
    says(page, "Place the first stone")
    # Black is far ahead, so the agent takes it.
    for count, point in enumerate(("h8", "a1", "i8"), 1):
        spot(page, point).click()
        has_stones(page, count)
    says(page, "The opening is over. Your move, as White.")
    expect(page.locator(".comment")).to_have_text("The second player takes Black.")
    spot(page, "h9").click()
    says(page, "Black played")


@pytest.mark.slow
def test_soosorv_is_played_step_by_step_and_its_choices_are_saved(visit):
    page = visit("/renju")
    says(page, "Your move")
    choose(page, "You play", "Both sides")
    choose(page, "Opening rule", "Soosõrv-8")
    button(page, "New game").click()
    expect(page.locator(".spot.barred")).to_have_count(224)
    spot(page, "a1").click()
    says(page, "The first stone goes in the centre")
    for action in ("h8", "h9", "j10", "Take White", "g7", "3", "Undo", "2", "Take White"):
        is_point = re.fullmatch(r"[a-o]\d+", action)
        (spot(page, action) if is_point else button(page, action)).click()
    for point in ("i9", "i8"):
        spot(page, point).click()
    says(page, "Pick Black's fifth move from i9, i8")
    expect(page.locator(".offer")).to_have_count(2)
    spot(page, "i8").click()
    says(page, "The opening is over")
    (tree,) = read_trees("renju", save(page, "SGF"))
    assert str(tree.main_line[-1].position) == "h8 h9 j10 g7 i8"
    assert tree.main_line[-1].comment == "The first player picks i8 from i9, i8."
    fits_a_phone(page)
