import re

import pytest
from playwright.sync_api import expect

import zerodojo
from tests.zerodojo.web.using import (
    button,
    choose,
    dialog_closes,
    fits_a_phone,
    has_stones,
    paste,
    save,
    says,
    spot,
)

FORK = "h8 h9 i8 g7 j9 k11 j10 e5"


def test_connect_four_is_played_to_its_end_with_hint_heat_map_and_undo(visit):
    page = visit("/connect4")
    says(page, "Your move, as Red")
    spot(page, "4").click()
    says(page, "Yellow played")
    button(page, "Undo").click()
    has_stones(page, 0)
    page.get_by_role("switch", name="Heat map").click()
    button(page, "Hint").click()
    says(page, "Try column")
    expect(page.locator(".spot.hint .heat")).to_be_visible()
    expect(page.locator(".chance")).to_have_text(re.compile(r"Red's win chance: \d+%"))

    paste(page, "Load", "14145")
    says(page, "Red played column 5. Your move, as Yellow")
    dialog_closes(page)
    paste(page, "Load", "141424")
    says(page, "Yellow played column 4. Your move, as Red")
    dialog_closes(page)
    spot(page, "1").focus()
    page.keyboard.press("7")
    says(page, "Yellow played column 4. Yellow wins.")
    expect(page.locator(".winning")).to_have_count(4)
    expect(page.locator(".chance")).to_have_text("Red's win chance: 0%")
    assert save(page, "Text") == b"14142474\n"
    fits_a_phone(page)


def test_renju_marks_and_refuses_a_forbidden_point_and_saves_its_record(visit):
    page = visit("/renju")
    paste(page, "Load", FORK)
    expect(spot(page, "j8")).to_have_accessible_name("j8, empty, forbidden: double three")
    spot(page, "j8").click()
    # Every search that ends draws the page again, which must leave the refusal in place.
    page.get_by_role("switch", name="Heat map").click()
    expect(page.locator(".heat").first).to_be_visible()
    says(page, "j8 is forbidden to Black: it makes a double three")
    spot(page, "j8").press("ArrowDown")
    page.keyboard.press("Enter")
    has_stones(page, 10)
    for kind in ("SGF", "Gomocup"):
        (saved,) = zerodojo.read_positions("renju", save(page, kind))
        assert str(saved.history[-2]) == f"{FORK} j7"
    button(page, "Start").click()
    has_stones(page, 0)
    fits_a_phone(page)


@pytest.mark.slow
def test_gomoku_is_played_from_either_side_and_allows_the_fork(visit):
    page = visit("/gomoku")
    says(page, "Your move, as Black")
    choose(page, "Opponent", "patterns")
    choose(page, "You play", "White")
    says(page, "Your move, as White")
    has_stones(page, 1)
    paste(page, "Load", f"{FORK} j8 a1 k8 a3 l8")
    says(page, "Black played l8. Black wins.")
    choose(page, "You play", "Black")
    button(page, "Undo").click()
    spot(page, "g8").click()
    says(page, "You win!")
