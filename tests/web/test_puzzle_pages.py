import json
import re

import pytest
from playwright.sync_api import expect

import zerodojo
from tests.web.using import (
    button,
    choose,
    dialog_closes,
    download,
    fits_a_phone,
    paste,
    says,
    upload,
)
from zerodojo.web.puzzles.grid import Grid
from zerodojo.web.puzzles.hints import find_hint

EXPERT = ".....1..9....4...8..6.89...5......317.3.9.8.5.8..1..6.15.73.......9.....3.8..2..."
SMALL = "..34341221434321"
FIGURES = ".. .. .y Sg Cg Sy Hb Tr Ty Hg Sr Cb Sb Cr Tg Hy"


def cell(page, name):
    return page.get_by_role("gridcell", name=re.compile(f"^{name},"))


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
    says(page, "Put 1 in r1c1: only option left for r1c1.")
    button(page, "Do it").click()
    says(page, "Solved")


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
    expect(page.locator(".cell[data-tier=search]").first).to_be_visible()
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


@pytest.mark.parametrize("size", [4, 6, 9])
def test_the_pages_conflicts_are_those_of_the_rules(size):
    grid = Grid.of("." * size**2).enter(size + 1, "1")
    for other in set(range(size**2)) - {size + 1}:
        trial = grid.enter(other, "1")
        try:
            clashes = not list(zerodojo.read_positions("sudoku", trial.line))
        except zerodojo.InputError:
            clashes = True
        assert trial.conflicts() == ({size + 1, other} if clashes else set())


def test_a_hint_finds_a_quiet_mistake_and_never_leads_into_one():
    model, grid = zerodojo.load("sudoku"), Grid.of(EXPERT)
    solution = zerodojo.solve("sudoku", EXPERT, method="exact").solution
    wrong = grid.enter(1, "2").enter(0, solution[0])
    assert not wrong.conflicts()
    assert find_hint("sudoku", wrong, model)[:2] == (1, None)

    stuck = zerodojo.solve("sudoku", EXPERT, method="logic", steps=True).steps[-1].grid
    hint = find_hint("sudoku", Grid.of(stuck), model)
    assert hint.symbol == solution[hint.cell]
    assert "nothing is forced" in hint.text
