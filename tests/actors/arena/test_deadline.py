"""Evaluation keeps to its share of the time, and shows its progress."""

from types import SimpleNamespace

import pytest

import zerodojo
from tests.runs import SMALL
from zerodojo.actors.arena.deadline import Cancelled, Deadline
from zerodojo.actors.arena.strength import play_against
from zerodojo.actors.play.names import RandomPlayer

GAME = zerodojo.make_game("connect4")
RUN = "train", *SMALL, "run.dir=run", "evaluation.simulations=0", "evaluation.opponents=[slow.py]"
SLOW_PLAYER = """
import time, zerodojo

class Slow(zerodojo.Player):
    def choose(self, game, states, rng):
        time.sleep(0.01 * len(states))
        return game.legal(states).argmax(axis=1)
"""


@pytest.fixture
def scores(monkeypatch):
    """Plays 100 games against opponents whose moves cost the given seconds of a made-up clock."""
    now = [0.0]
    monkeypatch.setattr(
        "zerodojo.actors.arena.deadline.COMPILING", SimpleNamespace(clock=lambda: now[0])
    )

    class Taking(RandomPlayer):
        def __init__(self, seconds):
            self.seconds = seconds

        def choose(self, game, states, rng):
            now[0] += self.seconds * len(states)
            return super().choose(game, states, rng)

    def play(deadline, **costs):
        opponents = {name: Taking(cost) for name, cost in costs.items()}
        results = play_against(GAME, RandomPlayer(), opponents, 100, 0, 1, deadline)
        return {name: len(played) for name, played in results.items()}

    return play


def test_a_slow_opponent_plays_fewer_games_and_leaves_time_for_the_next(scores):
    assert scores(Deadline(60), hopeless=9, quick=0.001) == {"hopeless": 0, "quick": 100}
    games = scores(deadline := Deadline(60), slow=0.2, quick=0.001)
    assert deadline.seconds < 60
    assert (games["quick"], games["slow"] % 2) == (100, 0)
    assert 2 <= games["slow"] < 30


def test_without_a_limit_every_game_is_played(scores):
    assert scores(Deadline(), hopeless=9) == {"hopeless": 100}


def test_a_cancelled_evaluation_ends_at_the_next_move(scores, monkeypatch):
    monkeypatch.setattr("zerodojo.actors.arena.deadline._CANCEL_SECONDS", 0)
    with pytest.raises(Cancelled):
        scores(deadline := Deadline(is_cancelled=lambda: True), hopeless=9)
    assert deadline.seconds == 0


@pytest.mark.slow
def test_a_slow_evaluation_reports_is_cut_short_and_leaves_the_run_its_time(
    cli, tmp_path, monkeypatch
):
    (tmp_path / "slow.py").write_text(SLOW_PLAYER)
    monkeypatch.setattr("zerodojo.actors.arena.arena._LEAST_SECONDS", 1.5)
    monkeypatch.setattr("zerodojo.actors.arena.deadline._REPORT_SECONDS", 0.3)
    often = "evaluation.every_seconds=2", "evaluation.games=1000", "evaluation.final_games=1000"
    status, _, err = cli(
        *RUN, *often, "evaluation.share=0.01", "cluster=inline", "stop.minutes=0.08"
    )
    assert status == 0, err
    assert "Evaluating against slow.py: " in err
    assert err.count("of 1,000 games against slow") == 3, "before, after, and once in between"
    assert zerodojo.Run("run").summary["steps"] > 0


def test_eval_reports_its_progress(cli, monkeypatch):
    monkeypatch.setattr("zerodojo.actors.arena.deadline._REPORT_SECONDS", 0.01)
    status, out, err = cli("eval", "connect4", "--games", 4, "--simulations", 0)
    assert (status, "Evaluating" in out) == (0, False)
    assert "Evaluating against rollouts: " in err


@pytest.mark.slow
@pytest.mark.usefixtures("redis_program")
def test_a_long_final_evaluation_is_no_stall(start, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW_PLAYER.replace("0.01 *", "0.15 *"))
    patience = "run.give_up_minutes=0.6", "evaluation.share=1", "evaluation.final_games=30"
    run = start(*RUN, *patience, "stop.steps=20").finish()
    assert "Evaluating against slow.py: " in run.err
    after = run.summary()["strength"]["after"]["vs_slow.py"]
    assert after["wins"] + after["draws"] + after["losses"] == 30
