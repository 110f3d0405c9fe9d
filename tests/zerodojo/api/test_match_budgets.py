import pytest

from tests.support import json_lines
from zerodojo import make_game
from zerodojo.actors.arena.openings import Opening
from zerodojo.actors.play.players import Budget, network_player
from zerodojo.api.matches import play_sides
from zerodojo.api.players import Side


@pytest.fixture
def asked(monkeypatch):
    """The simulations, seconds, threads and `one_game` of each network player that is made."""
    calls = []

    def noting(game, network, simulations, **options):
        calls.append((simulations, *(options[key] for key in ("seconds", "threads", "one_game"))))
        return network_player(game, network, simulations, **options)

    monkeypatch.setattr("zerodojo.actors.play.players.network_player", noting)
    return calls


def test_a_side_keeps_its_own_simulations_whatever_the_other_has(cli, asked):
    options = "--games", 2, "--seconds", 0.002, "--threads", 1, "--json"
    (result,) = json_lines(cli("match", "connect4", "shipped@3", "shipped", *options).out)
    assert asked == [(3, None, 1, True), (100_000, 0.002, 1, True)]
    assert list(result["cpu_seconds_per_move"]) == ["A", "B"]
    assert min(result["cpu_seconds_per_move"].values()) > 0


def test_each_side_can_have_its_own_seconds(asked):
    sides = [Side("shipped", Budget(50, seconds, 2)) for seconds in (0.001, 0.002)]
    game = make_game("connect4")
    play_sides(game, sides, 1, 0, [Opening(game.parse("4"))])
    assert asked == [(50, 0.001, 2, True), (50, 0.002, 2, True)]


def test_simulations_that_cannot_apply_are_refused(refused):
    assert "random has no number of" in refused("match", "connect4", "random@5", "random")
    assert "between 0 and 100,000" in refused("match", "connect4", "shipped@100001", "random")
