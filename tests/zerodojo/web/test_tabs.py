"""The last of these tests, as its search goes on until the server stops, which it must survive."""

import pytest

from tests.zerodojo.web.using import button, choose, has_stones, says, spot


@pytest.mark.slow
def test_two_tabs_share_no_game_and_a_long_search_holds_up_neither(visit):
    slow, quick = visit("/gomoku"), visit("/connect4")
    other = visit("/connect4")
    says(slow, "Your move")
    choose(slow, "Strength", "Deep")
    spot(slow, "h8").click()
    says(slow, "White is thinking")
    says(quick, "Your move")
    spot(quick, "4").click()
    has_stones(quick, 2)
    says(slow, "White is thinking")
    button(slow, "Undo").click()
    says(slow, "Your move")
    says(other, "Your move")
    has_stones(other, 0)
    quick.reload()
    has_stones(quick, 2)
