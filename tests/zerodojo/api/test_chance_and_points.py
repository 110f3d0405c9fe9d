"""Dice and points, wherever a game goes."""

import re

import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import zerodojo
from benchmarks.pig import Optimal, solve
from tests.runs import SMALL_BUT_THE_NET
from tests.support import ROOT, joined, json_lines, make_self_play, play_episodes
from tests.toy_games import DiceTree, HigherOrLower
from zerodojo import CHANCE, Game, InputError, check_game, make_game
from zerodojo.actors.arena.match import Match, scheduled
from zerodojo.actors.arena.openings import random_openings
from zerodojo.actors.play.names import named_player
from zerodojo.games.play.points import in_points, typical_points
from zerodojo.learner.losses import value_errors
from zerodojo.store.store import ControlState

PIG_FILE, TILES_FILE = ROOT / "examples" / "pig.py", ROOT / "examples" / "game2048.py"
PIG = make_game(PIG_FILE, params={"goal": 20})
QUICK = *SMALL_BUT_THE_NET[1:], "cluster=inline", "replay.backend=sqlite", "run.dir=run"

GAMBLE = '''
import numpy as np, zerodojo

class Gamble(zerodojo.Game):
    """Three times: take 100, or bet on 1,000 at one in five, which is paid two moves later."""
    name, players, actions, outcomes, max_steps = "gamble", 1, 2, 2, 9
    observation_shape = (12, 1, 1)
    def reset(self, level, count, rng):
        return np.zeros((count, 3), int)
    def to_move(self, states):
        return np.where(states[:, 2] == 1, zerodojo.CHANCE, 0)
    def legal(self, states):
        return (states[:, :1] < 9).repeat(2, axis=1)
    def chances(self, states):
        return np.tile([0.8, 0.2], (len(states), 1))
    def step(self, states, moves):
        turn, bet, thrown = states.T
        bet = np.where(turn % 3 == 0, moves, bet)
        throws = (turn % 3 == 2) & (bet == 1) & (thrown == 0)
        paid = 100.0 * ((turn % 3 == 0) & (moves == 0)) + 1000 * thrown * moves
        after = np.column_stack([turn + ~throws, bet * (throws | (turn % 3 < 2)), throws])
        return after, paid[:, None], after[:, 0] == 9
    def observe(self, states):
        marks = np.eye(12, dtype=np.float32)
        return (marks[states[:, 0]] + marks[11] * (states[:, 1:2] > 0))[..., None, None]
'''
PEEKING = '''
import numpy as np, zerodojo

class Peeking(zerodojo.Game):
    """Call four coins, which were all thrown at the start."""
    name, players, actions, max_steps, observation_shape = "peeking", 1, 2, 4, (1, 1, 1)
    def reset(self, level, count, rng):
        return np.pad(rng.integers(2, size=(count, 4)), ((0, 0), (0, 1)))
    def to_move(self, states):
        return np.zeros(len(states), int)
    def legal(self, states):
        return (states[:, 4:] < 4).repeat(2, axis=1)
    def step(self, states, moves):
        hits = states[np.arange(len(states)), states[:, 4]] == moves
        return states + [0, 0, 0, 0, 1], hits[:, None] / 4, states[:, 4] == 3
    def observe(self, states):
        return states[:, 4:, None, None].astype(np.uint8)
'''


@pytest.mark.parametrize("file", [PIG_FILE, TILES_FILE], ids=lambda file: file.stem)
def test_the_examples_conform_and_are_short(file):
    assert check_game(file, games=6) == []
    assert len(file.read_text().splitlines()) < 150


def test_tiles_slide_merge_once_and_pay():
    position = zerodojo.new_game(TILES_FILE)
    assert position.chances["4@b1"] == pytest.approx(0.1 / 16)
    for move in ["2@a1", "2@c1", "left", "2@b1", "down", "2@d4", "left"]:
        position = position.play(move)
    assert (position.points, repr(position).split()[-4:]) == ([8], ["4", "4", ".", "."])


def test_the_optimal_policy_of_pig_is_the_published_one():
    wins, holds = solve(100)
    assert wins[0, 0, 0] == pytest.approx(0.5306, abs=1e-4)
    assert holds[0, 0].argmax() == 21


def test_an_untrained_search_does_not_beat_the_optimal_policy():
    result = zerodojo.match(PIG, "untrained", Optimal(), games=600, simulations=32)
    assert result.interval[0] < 0.5


def test_both_seats_of_a_match_get_the_same_luck():
    assert zerodojo.match(PIG, Optimal(), Optimal(), games=200).score == 0.5
    rng = np.random.default_rng(0)
    sides = named_player(PIG, Optimal(), rng), named_player(PIG, "random", rng)
    played = Match(PIG, sides, (rng, rng)).play(
        scheduled(PIG, random_openings(PIG, 20, rng, 1), 40)
    )

    def throws_of(one, seat):
        position, throws = zerodojo.new_game(PIG), []
        for move in one.moves:
            if position.to_move == CHANCE and position._state[3] == seat:
                throws.append(move)
            position = position._after(position._state, move, None)
        assert position.over
        return throws

    for seat in range(2):
        throws = [throws_of(one, seat) for one in played]
        assert all(
            a == b
            for pair in zip(throws[::2], throws[1::2], strict=True)
            for a, b in zip(*pair, strict=False)
        )
        assert len({tuple(one[:4]) for one in throws}) > 10


def test_rollouts_play_through_chance():
    assert zerodojo.analyze(PIG, "roll 6 roll 6 roll 6", player="rollouts").value > 0.5


def test_positions_are_written_and_read_with_their_outcomes(cli):
    position = zerodojo.new_game(PIG).play("roll")
    assert (position.to_move, position.over, len(position.chances)) == (CHANCE, False, 6)
    assert str(position.play(4).play("hold")) == "roll 4 hold"
    assert {position.throw(seed).last_move for seed in range(60)} == set("123456")
    with pytest.raises(InputError, match="chance is to move"):
        position.play("hold")
    with pytest.raises(InputError, match="chance is not to move"):
        position.play(4).throw()
    with open("positions", "w") as file:
        file.write("roll\nroll 6\n")
    out = cli("analyze", PIG_FILE, "positions", "--model", "untrained", "--json").out
    waiting, moving = json_lines(out)
    assert (waiting["best"], waiting["chances"]["1"]) == (None, pytest.approx(1 / 6))
    assert moving["line"][0] == moving["best"] in ("roll", "hold")


def test_a_person_plays_with_dice_and_is_told_the_points(cli, tmp_path):
    (tmp_path / "gamble.py").write_text(GAMBLE)
    out = cli("play", "gamble.py", "--player", "random", typed="1\n0\n0\n" + "0\n" * 6).out
    assert re.search(r"Chance gives (0.*You scored 200|1.*You scored 1,200)\.\n$", out, re.DOTALL)
    out = cli("play", "openspiel:cliff_walking", "--player", "random", typed="RIGHT\n").out
    assert out.endswith("You scored -100.\nNot solved.\n")


def test_self_play_stores_no_chance_state_and_keeps_what_chance_paid():
    game = DiceTree(2, 4, stakes=5)
    episodes = joined(play_episodes(game, forced_share=1.0))
    assert (game.to_move(episodes.states) != CHANCE).all()
    totals = np.add.reduceat(episodes.rewards, np.cumsum(episodes.lengths) - episodes.lengths)
    nodes = episodes.finals[:, 0]
    while nodes.any():
        totals, nodes = (
            totals - game._rewards[nodes] * (nodes > 0)[:, None],
            (nodes - 1).clip(0) // 3,
        )
    np.testing.assert_allclose(totals, 0, atol=1e-4)


def test_a_long_game_is_sent_in_parts_that_join_up(monkeypatch):
    monkeypatch.setattr("zerodojo.actors.selfplay.self_play._LONGEST_EPISODE", 16)
    game = make_game(TILES_FILE)
    self_play = make_self_play(game, games=1, forced_share=1.0)
    rounds = [self_play.play_round(ControlState(), 1) for _ in range(500)]
    episodes = joined([one.episodes for one in rounds if one.episodes])
    starts = episodes.states[np.cumsum(episodes.lengths) - episodes.lengths]
    goes_on = ~episodes.ended[:-1]
    assert episodes.ended.any() and (episodes.lengths[~episodes.ended] == 16).all()
    assert (episodes.finals[:-1] == starts[1:])[goes_on].all()
    assert sum(len(one.results) for one in rounds) == episodes.ended.sum()


def test_the_loss_for_points_is_least_at_their_mean():
    value, targets = torch.zeros(1, requires_grad=True), torch.tensor([0.0, 0, 0, 0, 1000])
    for _ in range(2000):
        (gradient,) = torch.autograd.grad(value_errors(value, targets, 50).square().mean(), value)
        value.data -= 1e-3 * gradient
    game = DiceTree(1, 0, stakes=50)
    assert in_points(game, value.detach().numpy()) == pytest.approx([200], rel=0.01)


@pytest.mark.slow
def test_an_agent_goes_for_the_higher_mean_of_points_that_no_one_declared(cli, tmp_path):
    (tmp_path / "gamble.py").write_text(GAMBLE)
    assert typical_points(make_game("gamble.py")) == 1024
    options = "stop.steps=2500", "net.width=32", "evaluation.final_games=9", "wandb.mode=disabled"
    status, out, err = cli("train", "game=gamble.py", *QUICK[-3:], *options)
    assert status == 0, err
    assert "points" in out and "%)" not in out.replace("(95% interval)", "")
    assert "Points a game" in (tmp_path / "run" / "report.html").read_text()
    (row,) = zerodojo.evaluate("gamble.py", model="run", games=4000, simulations=0)
    assert row["points_interval"][0] < 600 < row["points_interval"][1]
    assert "score" not in row


def test_a_match_gives_the_games_own_points():
    result = zerodojo.match(DiceTree(2, 4, stakes=500), "rollouts", "random", games=20)
    low, high = result.details["points_interval"]
    assert low < result.details["points"] < high and high - low > 10


def test_a_score_beyond_the_networks_reach_is_reported():
    game = DiceTree(1, 4, stakes=500)
    game.typical_points = 0.1
    self_play = make_self_play(game)
    for _ in range(5):
        self_play.play_round(ControlState(), 1)
    assert "Set typical_points" in self_play.notices[0]


def test_peeking_is_a_fault_and_train_refuses_it(cli, tmp_path):
    (tmp_path / "peeking.py").write_text(PEEKING)
    status, out, _ = cli("check-game", "peeking.py")
    assert status == 1
    assert re.search(
        r"look the same.*the move [01] has different.*CHANCE.*ImperfectInformation", out
    )
    status, _, err = cli("train", "game=peeking.py", *QUICK, "stop.steps=2", "net.width=8")
    assert (status, "look the same" in err) == (2, True)


def test_only_a_hidden_deck_that_is_not_declared_counts_as_peeking():
    game = HigherOrLower()
    assert check_game(game) == []
    members = {name: one for name, one in vars(HigherOrLower).items() if not name.startswith("_")}
    assert "look the same" in check_game(type("Undeclared", (zerodojo.Game,), members)())[0]


@pytest.mark.parametrize(
    ("name", "broken", "fault"),
    [
        ("chances", lambda states: np.full((len(states), 6), 0.2), "add up to 1"),
        ("chances", lambda states: np.ones((len(states), 5)) / 5, "not (32, 6)"),
        ("to_move", lambda states: np.full(len(states), CHANCE), "before anyone has moved"),
        ("typical_points", "many", "typical_points must be a number"),
    ],
)
def test_faults_of_chance_are_named(name, broken, fault):
    game = type(PIG)(20)
    setattr(game, name, broken)
    assert fault in check_game(game)[0]


def test_chance_must_be_declared():
    plain = {
        name: vars(type(PIG))[name] for name in ("reset", "to_move", "legal", "step", "observe")
    }
    facts = {
        name: getattr(PIG, name) for name in ("name", "players", "actions", "max_steps", "goal")
    }
    game = type("Plain", (Game,), plain | facts | {"observation_shape": (3, 1, 1)})()
    assert "has no outcomes" in check_game(game)[0]


@pytest.mark.filterwarnings("ignore")
def test_the_environments_throw_the_dice():
    api_test(zerodojo.make_aec_env(PIG), 200)
    check_env(env := zerodojo.make_gym_env(TILES_FILE), skip_render_check=True)
    info, total, ended = env.reset(seed=0)[1], 0, False
    while not ended:
        _, reward, ended, _, info = env.step(info["action_mask"].argmax())
        total += reward
    assert total > 200


@pytest.mark.parametrize(
    "name", ["pig", "2048", pytest.param("backgammon", marks=pytest.mark.slow)]
)
def test_openspiels_games_with_chance_train(cli, name):
    options = "stop.steps=3", "net.width=8", "actors.games=8", "search.simulations=2"
    status, _, err = cli("train", f"game=openspiel:{name}", *QUICK, *options)
    assert status == 0, err
