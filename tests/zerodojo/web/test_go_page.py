import re

import pytest
from playwright.sync_api import expect

import zerodojo
from tests.zerodojo.web.test_study_pages import MARKUP
from tests.zerodojo.web.using import (
    button,
    choose,
    fits_a_phone,
    has_stones,
    link_of,
    load,
    moves_in,
    save,
    says,
    spot,
)
from zerodojo.api import scoring
from zerodojo.web.boards.records import position_in

PAGE = "/go?model=untrained"
# Both sides have two eyes, and White's stone at a3 is dead. If it counted, White would win.
FINISHED = "size=5&komi=2.5&black=a1_a4_b1_b2_b3_b4_b5_c1_c2_c3_c4_c5&white=a3_d1_d2_d3_d4_d5_e2_e4"


def test_go_is_played_with_a_handicap_and_counted_without_the_dead_stones(visit):
    page = visit(PAGE)
    says(page, "Your move, as Black")
    expect(page.locator(".files")).to_have_text("abcdefghj")
    choose(page, "Handicap", "2 stones")
    expect(page.get_by_label("Komi")).to_have_value("0.5")
    button(page, "New game").click()
    says(page, "White played")
    has_stones(page, 3)
    spot(page, "c3").click()
    says(page, "3 is occupied")
    assert "komi=0.5&size=9&turn=white&black=g7_c3" in link_of(page)

    page = visit(f"{PAGE}&{FINISHED}")
    says(page, "Your move")
    spot(page, "e5").click()
    says(page, "5 is suicide")
    page.get_by_role("switch", name="Ownership").click()
    expect(page.locator(".tally")).to_contain_text("By the map, Black leads by 2.5.")
    button(page, "Pass").click()
    says(page, "White passed. You win by 2.5, with 15 points to 12.5!")
    expect(spot(page, "a3")).to_have_accessible_name("a3, White, dead, 100% Black's")
    expect(page.locator(".chance")).to_have_text("Black's win chance: 100%")
    assert b"RE[B+2.5]" in save(page, "SGF")
    fits_a_phone(page)


@pytest.mark.slow
def test_a_record_shows_its_captures_and_its_count_can_be_corrected(visit):
    page = visit(PAGE)
    load(page, f"(;GM[1]SZ[9]KM[6.5]PB[{MARKUP}];B[ih];W[ii];B[hi]C[{MARKUP}];W[cc];B[];W[])")
    says(page, "White passed.")
    # An untrained network may take any stone for dead.
    for point in ("j2", "h1", "c7"):
        if spot(page, point).locator(".dead").count():
            spot(page, point).click()
    says(page, "White passed. White wins by 4.5, with 7.5 points to 3.")
    expect(moves_in(page).nth(1)).to_have_text("2 j1")
    expect(page.locator(".tally")).to_contain_text("Black has captured 1, and White 0.")
    expect(page.locator(".remark")).to_have_text(MARKUP)
    has_stones(page, 3)
    spot(page, "c7").click()
    says(page, "You win by 74.5")
    page.reload()
    expect(page.locator(".dead")).to_have_count(1)
    assert b"RE[B+74.5]" in save(page, "SGF")
    spot(page, "c7").press("Enter")
    says(page, "White wins by 4.5")


@pytest.mark.slow
def test_the_full_board_is_set_up_analysed_and_reviewed(visit):
    page = visit(f"{PAGE}&size=19&komi=6.5&moves=t19_pass")
    expect(page.locator(".star")).to_have_count(9)
    page.get_by_role("switch", name="Analysis").click()
    expect(page.locator(".best-lines li")).to_have_text([re.compile(r"\d+%")] * 4)
    page.get_by_role("switch", name="Analysis").click()
    button(page, "Review the game").click()
    expect(page.locator(".summary")).to_contain_text("White: ")
    button(page, "Set up").click()
    spot(page, "j10").click()
    button(page, "Done").click()
    says(page, "Your move")
    assert link_of(page).endswith("komi=6.5&size=19&black=t19_j10")


def test_a_search_does_not_answer_a_pass_by_ending_the_game():
    passed = zerodojo.new_game("go").play("e5").play("pass")
    assert passed.play("pass").over
    assert not scoring.played_on(passed).play("pass").over


@pytest.mark.parametrize(
    ("query", "cause"),
    [({"komi": "nan"}, "not a number"), ({"komi": "6.3"}, "0.5"), ({"moves": "i5"}, "no column i")],
)
def test_a_faulty_link_to_go_is_refused_with_its_cause(query, cause):
    with pytest.raises(zerodojo.InputError, match=cause):
        position_in("go", query)
