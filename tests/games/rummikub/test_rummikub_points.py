"""Rummikub's official scoring, its advice, and the models that were trained only to win."""

import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import zerodojo
from tests.support import random_states
from zerodojo import check_game, make_game
from zerodojo.actors.play.players import Budget
from zerodojo.api.players import load_player
from zerodojo.games.rummikub import rules
from zerodojo.games.rummikub.position import steps_between
from zerodojo.games.rummikub.tiles import KINDS, count_tiles, read_tile
from zerodojo.run.config.loading import load_config, load_saved_config
from zerodojo.run.config.stored import public_config
from zerodojo.run.models import load_model, shipped_file

POINTS, WIN = make_game("rummikub", rule="points"), make_game("rummikub")
CAN_GO_OUT = '{"rack": ["k4"], "table": [["k1", "k2", "k3"]], "opened": true}'
CAN_LAY = (
    '{"rack": ["k4", "b9", "b10", "b11", "r1"], "table": [["k1", "k2", "k3"]], "opened": true}'
)


def tiles(text):
    return [*map(read_tile, text.split())]


def last_pass(game, *racks):
    """The rewards when the pool is empty, and the last player passes too."""
    state = game.reset_for(np.array([len(racks)]), 3, np.random.default_rng(0))
    state[0, rules.RACKS : rules.PLAYS] = 0
    for seat, rack in enumerate(racks):
        state[0, rules.RACKS + KINDS * seat :][:KINDS] = count_tiles(tiles(rack))
    state[0, [rules.POOL_SIZE, rules.PASSES]] = 0, len(racks) - 1
    return game.step(state, np.array([rules.DRAW]))[1][0].tolist()


@pytest.mark.parametrize(
    ("racks", "points", "wins"),
    [
        (("", "r13 j", "k1 b2"), [46, -43, -3, 0], [1, -1, -1, 0]),
        (("k5", "r13 j", "k1 b2", "o9"), [-2, -40, 48, -6], [-1, -1, 1, -1]),
        (("k3", "k1 b2", "r10"), [3.5, 3.5, -7, 0], [0, 0, -1, 0]),
    ],
)
def test_the_winner_gains_what_the_others_lose(racks, points, wins):
    assert last_pass(make_game("rummikub", rule="points", players=4), *racks) == points
    assert last_pass(make_game("rummikub", rule="win", players=4), *racks) == wins


def test_the_game_for_points_conforms():
    assert check_game(POINTS, games=4) == []


def test_a_table_with_empty_seats_plays_as_the_smaller_game():
    four, rng = make_game("rummikub", rule="points", players=4), np.random.default_rng(0)
    states = four.reset_for(np.full(6, 2), 3, rng)
    while len(states):
        assert np.array_equal(four.observe(states), POINTS.observe(states))
        states, moves = four.baseline_moves("patient", states, rng)
        expected = POINTS.step(states, moves)
        states, rewards, done = four.step(states, moves)
        assert np.array_equal(states, expected[0])
        assert np.array_equal(rewards, np.pad(expected[1], ((0, 0), (0, 2))))
        states = states[~done]


def test_the_most_tiles_are_always_on_offer_for_points():
    states, scores = random_states(POINTS, 40), np.full((40, KINDS + 1), -5.0)
    most, moves = POINTS.alternatives(states)["most"]
    wanted = POINTS.offered(most)[np.arange(len(states)), moves]
    offered = POINTS.offered(POINTS.candidates(states, scores[: len(states)], 1.0))
    assert (offered == wanted[:, None]).all(axis=2).any(axis=1).all()
    assert moves.any()


def test_patience_beats_laying_the_most_tiles():
    result = zerodojo.match("rummikub", "patient", "max-tiles", games=40)
    assert result.score > 0.8
    assert result.details["points"] > 30


def test_what_was_stored_or_written_for_winning_keeps_its_meaning(tmp_path):
    assert (WIN.typical_points, load_config(["game=rummikub"]).game.make()) == (0, POINTS)
    saved = public_config(load_config(["game=rummikub"]))
    saved["game"]["rule"] = None
    (tmp_path / "config.yaml").write_text(json.dumps(saved))
    assert load_saved_config(tmp_path / "config.yaml", [], None).game.make().scoring == "win"
    old = shipped_file(WIN)
    assert (load_model(POINTS, old).rules.scoring, old.parent.name) == (None, "win")
    states, found = random_states(WIN, 8), []
    for game in (POINTS, WIN):
        player = load_player(game, old, Budget(16), np.random.default_rng(0))
        found.append(player.decisions(game, states))
    assert np.array_equal(found[0].states, found[1].states)
    assert np.array_equal(found[0].values, found[1].values)
    advice = zerodojo.analyze("rummikub", CAN_LAY, rule="win")
    assert advice.details["points"] == {"best": None, "most": None, "draw": None}


def test_a_model_for_winning_starts_a_run_for_points_on_its_scale():
    old = load_model(WIN, "shipped")
    new = old.rescored(POINTS)
    assert (new.rules, old.rescored(WIN).rules.scoring) == (
        replace(old.rules, scoring="points"),
        "win",
    )
    assert new.weights["value.weight"] * 6 == pytest.approx(old.weights["value.weight"])
    assert np.array_equal(new.rescored(POINTS).weights["value.weight"], new.weights["value.weight"])


def test_advice_has_both_choices_with_their_points_and_steps():
    found = zerodojo.analyze("rummikub", CAN_LAY)
    assert found.details["most"]["play"] == ["k4", "b9", "b10", "b11"]
    assert sorted(found.details["steps"]["most"]) == [
        "Add k4 from your rack to k1 k2 k3.",
        "Lay b9 b10 b11 from your rack.",
    ]
    assert (-1 < found.value < 1, {type(one) for one in found.details["points"].values()}) == (
        True,
        {float},
    )
    assert (found.details["draw"]["play"], found.details["steps"]["draw"]) == ([], ["Draw a tile."])
    assert [*found.details["points"]] == ["best", "most", "draw"]
    out = zerodojo.analyze("rummikub", CAN_GO_OUT.replace("}", ', "opponents": [10]}'))
    assert (out.value, out.details["most"]) == (1, out.best)
    assert (
        out.details["points"]["best"] == out.details["points"]["most"] == pytest.approx(76, abs=8)
    )


def test_the_steps_name_where_each_tile_comes_from():
    before, play = [tiles("b4 b5 b6 b7"), tiles("k1 k2 k3")], count_tiles(tiles("r7 k7"))
    assert steps_between(
        before, play, [tiles("k1 k2 k3"), tiles("b4 b5 b6"), tiles("k7 b7 r7")]
    ) == [
        "Keep b4 b5 b6 of b4 b5 b6 b7 together.",
        "Make k7 b7 r7 with k7 r7 from your rack, and b7 from b4 b5 b6 b7.",
    ]


def test_the_steps_take_just_the_played_tiles_from_the_rack():
    rng, turns = np.random.default_rng(0), 0
    states = POINTS.reset(3, 6, rng)
    while len(states):
        states, moves = POINTS.baseline_moves("max-tiles", states, rng)
        for state, move in zip(states[moves > 0], moves[moves > 0], strict=True):
            text = " ".join(POINTS.move_steps(state, move))
            taken = " ".join(re.findall(r"((?:(?:[kbor]\d+|\bj) )+)from your rack", text)).split()
            assert Counter(taken) == Counter(POINTS.move_record(state, move)["play"]), text
            turns += 1
        states, _, done = POINTS.step(states, moves)
        states = states[~done]
    assert turns > 50
