"""A user's rules with patterns for their moves."""

import pytest

import zerodojo
from tests.games.rules.rules_games import Noughts

pytestmark = pytest.mark.slow


class ByMove(Noughts):
    move_pattern_rows, move_pattern_count = 12, 2

    @staticmethod
    def list_patterns(state, patterns, scratch):
        patterns[1:] = -1

    @staticmethod
    def list_move_patterns(state, listed, move_patterns, scratch):
        for slot in range(len(listed)):
            move_patterns[slot, 0], move_patterns[slot, 1] = listed[slot], 10 + state[-1]


def test_they_gain_the_power_and_a_pattern_outside_the_table_is_found():
    game = ByMove()
    assert isinstance(game, zerodojo.MovePatterns)
    assert zerodojo.check_game(game, games=2) == []
    game.move_pattern_rows = 11
    (fault,) = zerodojo.check_game(game, games=2)
    assert "gives the move pattern 11, which is not from 0 to 10" in fault
