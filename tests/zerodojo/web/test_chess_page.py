import re

import pytest
from playwright.sync_api import expect

import zerodojo
from tests.zerodojo.web.test_study_pages import MARKUP
from tests.zerodojo.web.using import (
    button,
    choose,
    fits_a_phone,
    link_of,
    load,
    moves_in,
    paste,
    save,
    says,
)
from zerodojo.api.game_trees import GameTree, read_trees
from zerodojo.api.studying import written_line
from zerodojo.web.boards.records import position_in
from zerodojo.web.boards.study import Study

PAGE = "/chess?model=untrained"
NAME = "<img src=x onerror=alert(1)>"
RECORD = f"""[White "{NAME}"]
[Black "Grace"]
[Result "0-1"]

1. f3 {{ [%clk 0:03:00] }} e5 {{ {NAME} }} 2. g4 (2. e4 Bc5) 2... Qh4# 0-1"""


def square(page, name):
    return page.locator(f'[data-square="{name}"]')


def click(page, *names):
    for name in names:
        square(page, name).click()


def test_chess_is_played_by_click_drag_and_keys_to_a_resignation(visit):
    page = visit(PAGE)
    says(page, "Your move, as White")
    click(page, "g1")
    expect(page.locator(".target")).to_have_count(2)
    click(page, "g3")
    says(page, "the knight on g1 cannot move to g3")
    square(page, "g1").drag_to(square(page, "f3"))
    says(page, "Black played")
    expect(moves_in(page).first).to_have_text("1. Nf3")
    button(page, "Hint").click()
    expect(page.locator(".arrows .hint")).to_have_count(1)
    button(page, "Resign").click()
    says(page, "Black wins by resignation.")
    page.reload()
    says(page, "Black wins by resignation.")
    assert b'[Result "0-1"]' in save(page, "PGN")
    button(page, "Undo").click()
    says(page, "Your move")
    assert b'[Result "*"]' in save(page, "PGN")

    load(page, "8/8/8/8/8/7k/4p3/6K1 b - - 0 60")
    expect(page.locator(".square").first).to_have_attribute("data-square", "h1")
    square(page, "e2").press("Enter")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(button(page, "queen")).to_be_focused()
    button(page, "knight").press("Enter")
    says(page, "Black played e1=N. A draw by insufficient material.")
    expect(moves_in(page)).to_have_text(["60… e1=N"])
    page = visit(f"{link_of(page)}&model=untrained")
    expect(square(page, "e1")).to_have_accessible_name("e1, black knight, last move")
    fits_a_phone(page)


def test_a_pgn_keeps_its_comments_and_variations_and_a_faulty_fen_is_refused(visit):
    page = visit(PAGE)
    paste(page, "Load", "8/8/8/8/8/8/8/K7 w - - 0 1")
    expect(page.get_by_role("dialog")).to_contain_text("Black has 0 kings")
    button(page, "Cancel").click()
    load(page, RECORD)
    says(page, "Black played Qh4#. Black wins by checkmate.")
    expect(square(page, "e1")).to_have_accessible_name("e1, white king, in check")
    expect(page.locator(".players")).to_have_text(f"{NAME} (White) against Grace (Black)")
    expect(page.locator(".details")).to_have_text("Black won")
    expect(moves_in(page)).to_have_text(["1. f3", "e5", "2. g4", "2. e4", "Bc5", "2… Qh4#"])
    expect(page.locator(".remark")).to_have_text([NAME])
    choose(page, "You play", "Both sides")
    moves_in(page).get_by_text("Bc5").click()
    says(page, "Black played Bc5")
    click(page, "f1", "c4")
    says(page, "White played Bc4")
    (tree,) = read_trees("chess", save(page, "PGN"))
    assert [node.comment for node in tree.main_line[1:3]] == ["[%clk 0:03:00]", NAME]
    assert [node.move for node in tree.nodes()][-3:] == ["e2e4", "f8c5", "f1c4"]


@pytest.mark.slow
def test_chess_is_analysed_and_reviewed_in_san(visit):
    page = visit(f"{PAGE}&moves=e4_e5_Bc4_Nc6_Qh5_Nf6")
    page.get_by_role("switch", name="Analysis").click()
    best = page.locator(".best-lines li").first
    expect(best).to_have_text(re.compile(r"Win\s*Qxf7#"))
    expect(page.locator(".arrows .best")).to_have_attribute("data-arrow", "h5f7")
    best.locator("button").hover()
    best.locator("button").hover(position={"x": 3, "y": 3})
    expect(square(page, "e8")).to_have_accessible_name("e8, black king, in check")
    best.locator("button").click()
    says(page, "You win by checkmate!")
    button(page, "Review the game").click()
    expect(page.locator(".faults button", has_text="Nf6??")).to_contain_text("Better was")
    load(page, "4k3/8/8/8/8/8/8/4K2R w K - 0 1")
    click(page, "e1", "h1")
    expect(moves_in(page).first).to_have_text("1. O-O")


def test_without_python_chess_moves_keep_their_uci_names_and_a_study_is_copied(monkeypatch):
    start = zerodojo.new_game("chess")
    assert written_line(start, ["g1f3", "e7e5", "a1a8"]) == ["Nf3", "e5"]
    for module in ("zerodojo.games.chess.game", "zerodojo.base.checks"):
        monkeypatch.setattr(f"{module}.find_spec", lambda name: None)
    study = Study(GameTree(start.play("g1f3")), None)
    (clone := study.copy()).annotate(clone.node, MARKUP, {})
    clone.act("e7e5")
    clone.survey()
    assert [*clone.names.values()] == ["g1f3", "e7e5"]
    assert (study.node.comment, study.node.children) == ("", [])


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"fen": "8/8/8 w - -"}, "3 ranks"),
        ({"fen": ""}, "no position"),
        ({"moves": "e2e4_e2e4"}, "move 2: .* no piece on e2"),
        ({"black": "a1"}, "by their moves"),
    ],
)
def test_a_faulty_link_to_chess_is_refused_with_its_cause(query, cause):
    with pytest.raises(zerodojo.InputError, match=cause):
        position_in("chess", query)
