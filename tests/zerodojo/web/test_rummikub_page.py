import json
import re

import pytest
from playwright.sync_api import expect

import zerodojo
from tests.zerodojo.web.using import button, choose, dialog_closes, fits_a_phone, paste, says
from zerodojo.web.rummikub.layout import TileLayout

DEAL = 4
"""Its rack has blue 10, 11 and 12."""


def area(page, name):
    return page.get_by_role("group", name=name, exact=True)


def test_a_turn_is_checked_before_it_ends_and_the_agent_answers(visit):
    page = visit("/rummikub")
    says(page, "Your turn: open with 30 points")
    page.get_by_label("Deal").fill(str(DEAL))
    button(page, "New game").click()
    rack, first_set = area(page, "Your rack"), area(page, "set 1")
    dealt = zerodojo.new_game("rummikub", seed=DEAL).facts["rack"]
    expect(rack.locator(".tile")).to_have_text([name[1:] for name in dealt])
    button(rack, "blue 12").drag_to(button(page, "Put in a new set"))
    says(page, "Not yet: 'b12' is neither a run nor a group.")
    button(page, "End turn").click()
    says(page, "The turn cannot end")
    first_set.locator(".tile").drag_to(rack)
    says(page, "Play a tile, or draw.")
    button(page, "Hint").click()
    says(page, "The agent would")
    button(page, "Take back").click()
    says(page, "Your turn")

    for name in ("blue 12", "blue 10", "blue 11"):
        button(rack, name).click()
    button(rack, "blue 10").drag_to(button(page, "Put in a new set"))
    says(page, "A legal play of 3 tiles.")
    button(page, "End turn").click()
    says(page, re.compile(r"^The agent (drew|played .*)\. Your turn\.$"))
    expect(first_set.locator(".tile")).to_have_text(["10", "11", "12"])
    button(page, "Draw").click()
    says(page, "You drew")
    expect(rack.locator(".tile")).to_have_count(12)
    fits_a_phone(page)


@pytest.mark.slow
def test_a_real_position_is_entered_and_gets_its_best_play(visit):
    page = visit("/rummikub")
    says(page, "Your turn")
    choose(page, "Agent", "max-tiles")
    page.get_by_role("tab", name="A real position").click()
    position = {"rack": ["r6", "k1"], "table": [["r4", "r5", "r6", "r7", "r8"]], "opened": True}
    paste(page, "Paste or upload", json.dumps(position))
    dialog_closes(page)
    box = area(page, "The box")
    button(box, "red 6").drag_to(area(page, "Your rack"))
    says(page, "There are only 2 of each tile.")
    for name in ("blue 9", "blue 10"):
        button(box, name).press("Enter")
    button(page, "Put in a new set").press("Enter")
    expect(area(page, "set 2").locator(".tile")).to_have_count(2)
    button(page, "Best play").click()
    says(page, "b9 b10")
    button(box, "joker").drag_to(area(page, "set 2"))
    says(page, "Ask for the best play")
    fits_a_phone(page)
    button(page, "Best play").click()
    says(page, "Play red 6, as outlined.")
    expect(area(page, "Table").locator(".tile.new")).to_have_accessible_name("red 6, new")
    expect(area(page, "Your rack").locator(".tile")).to_have_accessible_name("black 1")
    expect(page.get_by_role("list", name="Steps")).to_contain_text("r6 from your rack")
    choose(page, "Agent", "patient")
    button(page, "Edit").click()
    button(page, "Best play").click()
    page.get_by_role("radio", name="The most tiles").click()
    says(page, "Play red 6, as outlined.")
    choose(page, "Agent", "Shipped model")
    button(page, "Edit").click()
    button(page, "Best play").click()
    for name in ("The agent's play", "The most tiles", "Drawing"):
        choice = page.get_by_role("radio", name=re.compile(rf"{name}: [+-]\d+ points on average"))
        expect(choice).to_be_visible()
    choice.click()
    says(page, "Draw a tile.")
    fits_a_phone(page)


@pytest.mark.slow
def test_the_score_is_kept_from_round_to_round(visit):
    page = visit("/rummikub")
    says(page, "Your turn")
    choose(page, "Agent", "max-tiles")
    page.get_by_label("Deal").fill(str(DEAL))
    button(page, "New game").click()
    total = 0
    for number in (1, 2):
        position = zerodojo.new_game("rummikub", seed=DEAL + number - 1)
        while not position.over:
            if position.to_move:
                position = position.play(
                    zerodojo.analyze("rummikub", position, player="max-tiles").best
                )
                continue
            rack = position.facts["rack"]
            expect(area(page, "Your rack").locator(".tile")).to_have_text(
                [name[1:] or re.compile(".*") for name in rack]
            )
            says(page, "Your turn")
            button(page, "Draw").click()
            position = position.play("draw")
        total += position.points[0]
        expect(page.locator(".score")).to_have_text(
            f"After round {number} you have {total:+g} points. The agent has {-total:+g}."
        )
        button(page, "Next round").click()


def test_sets_put_themselves_in_order_and_keep_the_tables_tiles():
    layout = TileLayout.of(["r5", "j"], [["r3", "r6", "r7"], ["k12", "k13", "j"]])
    assert layout.turn["table"][1] == ["j", "k12", "k13"]
    moved = layout.move([("rack", 0), ("rack", 1)], 0, freely=False)
    assert moved.turn["table"][0] == ["r3", "j", "r5", "r6", "r7"]
    assert moved.turn["play"] == ["j", "r5"]
    assert moved.move([(0, 2)], "rack", freely=False).rack_names == ["r5"]
    for sources, target in (([(0, 0)], "rack"), ([("box", 0)], "rack"), ([("rack", 0)], 1)):
        with pytest.raises(zerodojo.InputError):
            moved.move(sources, target, freely=False)
