import json
import re

import pytest
from playwright.sync_api import expect

import zerodojo
from tests.games.exact_cover.test_techniques import X_WING
from tests.zerodojo.web.using import (
    button,
    choose,
    dialog_closes,
    download,
    fits_a_phone,
    paste,
    says,
    upload,
)

EXPERT = ".....1..9....4...8..6.89...5......317.3.9.8.5.8..1..6.15.73.......9.....3.8..2..."
SMALL = "..34341221434321"
FIGURES = ".. .. .y Sg Cg Sy Hb Tr Ty Hg Sr Cb Sb Cr Tg Hy"


def cell(page, name):
    return page.get_by_role("gridcell", name=re.compile(f"^{name},"))


def reads(page, name, text):
    expect(cell(page, name)).to_have_accessible_name(f"{name}, {text}")


def open_puzzle(page, puzzle):
    paste(page, "Paste or upload", puzzle)
    dialog_closes(page)
    expect(page.locator(".cell.given")).to_have_text(list(puzzle.replace(".", "")))
    return page


def test_a_sudoku_is_filled_in_by_keyboard_with_conflicts_hints_and_undo(visit):
    page = visit("/sudoku")
    says(page, "0 of")
    choose(page, "Size", "6x6")
    button(page, "Generate").click()
    expect(page.get_by_role("gridcell")).to_have_count(36)
    paste(page, "Paste or upload", "<b>1234")
    expect(page.locator(".dialog .fault")).to_contain_text("The text has no position in it")
    upload(page, "Upload a file", "big.txt", b"." * (2**20 + 1))
    expect(page.locator(".dialog .fault")).to_have_text("A file is at most 1 MB.")
    upload(page, "Upload a file", "two.txt", f"{SMALL}\n\n{EXPERT[1:]}\n{EXPERT}".encode("utf-16"))
    expect(page.get_by_text("Skipped 1 faulty. Line 3:")).to_be_visible()
    dialog_closes(page)

    cell(page, "r1c1").click()
    page.keyboard.press("3")
    says(page, "1 of 2 cells filled. 3 cells are in conflict.")
    expect(cell(page, "r1c3")).to_have_accessible_name("r1c3, 3, given, conflict")
    button(page, "Hint").click()
    says(page, "One of your entries in row 1 is wrong.")
    button(page, "Which one?").click()
    says(page, "Erase 3 in r1c1: with it, 3 stands twice in row 1.")
    button(page, "Undo").click()
    says(page, "0 of 2")
    cell(page, "r1c1").click()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("2")
    says(page, "1 of 2")
    page.reload()
    says(page, "1 of 2")
    button(page, "Hint").click()
    says(page, "Look at row 1")
    button(page, "Which technique?").click()
    says(page, "Naked single")
    button(page, "Show the move").click()
    says(page, "Put 1 in r1c1.")
    button(page, "Do it").click()
    says(page, "Solved")


@pytest.mark.slow
def test_the_viewer_steps_through_a_solution_and_exports_it(visit):
    page = visit("/sudoku")
    paste(page, "Paste or upload", EXPERT)
    expect(cell(page, "r1c9")).to_have_accessible_name("r1c9, 9, given")
    button(page, "Solve").click()
    says(page, "The puzzle as it was given")
    blanks = EXPERT.count(".")
    expect(page.locator(".favourite")).to_have_count(blanks)
    button(page, "Forward").click()
    says(page, f"Step 1 of {blanks}, forced: 8 in r1c1. Only place for 8 in row 1.")
    expect(cell(page, "r1c1")).to_have_accessible_name(re.compile(r"r1c1, 8, forced, \d+%"))
    button(page, "End").click()
    expect(page.locator(".cell:is([data-tier=search], [data-tier=value])").first).to_be_visible()
    solution = zerodojo.solve("sudoku", EXPERT, method="exact").solution
    expect(page.locator(".cell .digit")).to_have_text(list(solution))
    button(page, "Back").click()
    says(page, f"Step {blanks - 1} of")
    button(page, "Start").click()
    choose(page, "Speed", "30 a second")
    button(page, "Autoplay").click()
    says(page, f"Step {blanks} of")
    exported = json.loads(download(page, button(page, "Export JSON")))
    assert (exported["format"], exported["solution"]) == (1, solution)
    assert len(exported["steps"]) == blanks
    fits_a_phone(page)

    for method, verdict in (("Logic alone", "Not solved"), ("Exact", "Solved.")):
        choose(page, "Method", method)
        button(page, "Solve").click()
        expect(page.locator(".verdict")).to_contain_text(verdict)


def test_figures_are_dragged_or_typed_and_keep_to_a_partial_given(visit):
    page = visit("/figure_sudoku")
    paste(page, "Paste or upload", FIGURES)
    says(page, "0 of 3")
    dialog_closes(page)
    button(page, "red hexagon").drag_to(cell(page, "r1c3"))
    says(page, "The colour of r1c3 is given.")
    button(page, "red hexagon").drag_to(cell(page, "r1c2"))
    says(page, "in conflict")
    cell(page, "r1c2").drag_to(cell(page, "r1c1"))
    expect(cell(page, "r1c2")).to_have_accessible_name("r1c2, empty")
    cell(page, "r1c2").click()
    page.keyboard.type("bt")
    page.keyboard.press("ArrowRight")
    page.keyboard.type("c")
    says(page, "Solved")
    fits_a_phone(page)


@pytest.mark.slow
def test_pencil_marks_are_made_by_hand_or_automatically_and_undone(visit):
    page = open_puzzle(visit("/sudoku"), X_WING)
    cell(page, "r1c1").click()
    page.keyboard.type("p19")
    page.keyboard.press("p")
    page.keyboard.press("Shift+Digit4")
    reads(page, "r1c1", "empty, marks 1 4 9")
    page.keyboard.press("Shift+Digit3")
    says(page, "r1c8 rules out 3 in r1c1.")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("1")
    reads(page, "r1c1", "empty, marks 4 9")
    page.keyboard.press("Backspace")
    reads(page, "r1c1", "empty, marks 1 4 9")

    button(page, "Auto marks").click()
    reads(page, "r1c1", "empty, marks 1 4 6 8 9")
    button(page, "Pencil").click()
    button(page, "8").drag_to(cell(page, "r1c1"))
    reads(page, "r1c1", "empty, marks 1 4 6 9")
    page.reload()
    reads(page, "r1c1", "empty, marks 1 4 6 9")
    button(page, "Undo").click()
    reads(page, "r1c1", "empty, marks 1 4 6 8 9")
    button(page, "Undo").click()
    reads(page, "r1c1", "empty, marks 1 4 9")
    cell(page, "r1c1").click()
    button(page, "Erase").click()
    reads(page, "r1c1", "empty")


def test_a_hint_teaches_an_x_wing_in_stages_on_a_phone(visit):
    page = open_puzzle(visit("/sudoku"), X_WING)
    fits_a_phone(page)
    button(page, "Hint").click()
    says(page, "Look at column 3 and column 8")
    expect(page.locator(".cell.area")).to_have_count(18)
    expect(page.locator(".cell.lit, .mark")).to_have_count(0)
    button(page, "Which technique?").click()
    says(page, "X-wing")
    says(page, "That removes 2 from r2c2, r2c9, r8c2, r8c4 and r8c9.")
    expect(page.locator(".cell.lit .mark.pattern")).to_have_text(["2"] * 4)
    expect(page.locator(".mark.struck")).to_have_text(["2"] * 5)
    for part in (cell(page, "r1c1"), page.locator(".advice:visible")):
        expect(part).to_be_in_viewport()
    button(page, "Cross out").click()
    says(page, "Step 2 of 2")
    button(page, "Close the hint").click()
    says(page, "0 of")

    button(page, "Hint").click()
    button(page, "Which technique?").click()
    says(page, "Hidden single")
    expect(page.locator(".cell.current")).to_have_count(0)
    button(page, "Show the move").click()
    says(page, "Put 2 in r7c4.")
    button(page, "Do it").click()
    reads(page, "r7c4", "2")


@pytest.mark.slow
def test_a_puzzle_is_typed_in_checked_and_played(visit):
    page = visit("/sudoku")
    button(page, "Type one in").click()
    button(page, "Check").click()
    says(page, "Type the puzzle's givens into the grid")
    expect(cell(page, "r1c1")).to_be_focused()
    # The first row ends early, and the second is typed to its end before Enter.
    page.keyboard.type("  5 0.03\n.....7...\n...19")
    page.keyboard.press("Backspace")
    page.keyboard.type(X_WING[22:72])
    says(page, f"{72 - X_WING[:72].count('.')} givens so far.")
    button(page, "Check").click()
    says(page, "Several solutions")
    expect(button(page, "Play anyway")).to_be_visible()
    cell(page, "r9c1").click()
    page.keyboard.type("1" + X_WING[73:])
    says(page, f"{82 - X_WING.count('.')} givens so far.")
    page.reload()
    button(page, "Check").click()
    says(page, "No solution")
    reads(page, "r9c1", "1, lit")
    cell(page, "r9c1").click()
    page.keyboard.press("Delete")
    reads(page, "r9c1", "empty")
    button(page, "Check").click()
    says(page, "One solution")
    button(page, "Play it").click()
    says(page, f"0 of {X_WING.count('.')} cells")
    expect(page.locator(".cell.given")).to_have_text(list(X_WING.replace(".", "")))

    button(page, "Type one in").click()
    choose(page, "Size of the grid", "16x16")
    expect(page.get_by_role("gridcell")).to_have_count(256)
    button(page, "Undo").click()
    reads(page, "r1c3", "5")
    button(page, "Cancel").click()
    reads(page, "r1c3", "5, given")


def test_an_empty_paste_gets_a_prompt(visit):
    page = visit("/sudoku")
    paste(page, "Paste or upload", " ")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("Paste .* or upload"))
    expect(page.locator(".dialog .fault")).to_be_empty()


@pytest.mark.slow
def test_figures_are_typed_in_and_marked_by_touch(browser, server):
    options = {"has_touch": True, "viewport": {"width": 360, "height": 700}}
    with browser.new_context(base_url=server.url, **options) as phone:
        page = phone.new_page()
        page.goto("/figure_sudoku")
        says(page, "0 of")
        button(page, "Type one in").tap()
        for name in ("Blank", "Blank", "yellow, unknown shape", "green square"):
            button(page, name).tap()
        page.keyboard.type("".join(FIGURES.split()[4:-1]).lower() + "h  ")
        reads(page, "r4c4", "unknown colour, hexagon")
        button(page, "Check").tap()
        button(page, "Play it").tap()
        says(page, "0 of 4")
        button(page, "Pencil").tap()
        cell(page, "r1c1").tap()
        button(page, "red hexagon").tap()
        reads(page, "r1c1", "empty, marks red hexagon")
        button(page, "Hint").tap()
        button(page, "Which technique?").tap()
        says(page, "single")
        fits_a_phone(page)
