import json
import re

import pytest
from playwright.sync_api import expect

import zerodojo
from tests.web.using import button, choose, dialog_closes, fits_a_phone, paste, says
from zerodojo.web.rummikub.layout import Layout


def area(page, name):
    return page.get_by_role("group", name=name, exact=True)


def test_a_turn_is_checked_before_it_ends_and_the_agent_answers(visit):
    page = visit("/rummikub")
    says(page, "Your turn: open with 30 points")
    rack, status = area(page, "Your rack").locator(".tile"), page.locator(".status:visible")
    expect(rack).to_have_count(14)
    rack.first.drag_to(button(page, "Put in a new set"))
    says(page, "Not yet")
    button(page, "End turn").click()
    says(page, "The turn cannot end")
    area(page, "set 1").locator(".tile").drag_to(area(page, "Your rack"))
    expect(rack).to_have_count(14)

    choose(page, "Agent", "max-tiles")
    for tiles in range(15, 60):
        button(page, "Hint").click()
        says(page, "The agent would")
        if "would play" in status.inner_text():
            break
        button(page, "Draw").click()
        says(page, "You drew")
        expect(rack).to_have_count(tiles)
    left = rack.count()
    button(page, "End turn").click()
    expect(status).to_have_text(re.compile(r"^The agent (drew|played .*)\. (Your turn\.|.* wins)"))
    expect(rack).to_have_count(left)
    assert area(page, "Table").locator(".tile").count() >= 3
    fits_a_phone(page)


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
    says(page, "Play r6, as outlined.")
    expect(area(page, "Table").locator(".tile.new")).to_have_accessible_name("red 6, new")
    expect(area(page, "Your rack").locator(".tile")).to_have_accessible_name("black 1")


def test_sets_put_themselves_in_order_and_keep_the_tables_tiles():
    layout = Layout.of(["r5", "j"], [["r3", "r6", "r7"], ["k12", "k13", "j"]])
    assert layout.turn["table"][1] == ["j", "k12", "k13"]
    moved = layout.move([("rack", 0), ("rack", 1)], 0, freely=False)
    assert moved.turn["table"][0] == ["r3", "j", "r5", "r6", "r7"]
    assert moved.turn["play"] == ["j", "r5"]
    assert moved.move([(0, 2)], "rack", freely=False).rack_names == ["r5"]
    for sources, target in (([(0, 0)], "rack"), ([("box", 0)], "rack"), ([("rack", 0)], 1)):
        with pytest.raises(zerodojo.InputError):
            moved.move(sources, target, freely=False)
