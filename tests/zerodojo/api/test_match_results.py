"""What matches, tournaments and evaluations make of openings, repeats and records."""

import numpy as np
import pytest

import zerodojo
from tests.support import ROOT, constant_evaluator
from tests.toy_games import Corridor
from zerodojo.actors.arena.deadline import Deadline
from zerodojo.actors.arena.strength import play_against, solve_rates, strength_of
from zerodojo.actors.play.names import named_player


class Piles(zerodojo.Game):
    """A turn takes a pile of 9, 1, 1 or 1 points, so every game ends 10-2."""

    name, players, actions, max_steps, observation_shape = "piles", 2, 4, 4, (4, 1, 1)

    def reset(self, level, count, rng):
        return np.tile([9, 1, 1, 1], (count, 1))

    def to_move(self, states):
        return (states == 0).sum(axis=1) % 2

    def legal(self, states):
        return states > 0

    def step(self, states, moves):
        after, rows = states.copy(), np.arange(len(states))
        rewards = np.zeros((len(states), self.players), np.float32)
        rewards[rows, self.to_move(states)], after[rows, moves] = states[rows, moves], 0
        return after, rewards, ~after.any(axis=1)

    def observe(self, states):
        return states.astype(np.uint8)[:, :, None, None]


class First(zerodojo.Player):
    def choose(self, game, states, rng):
        return game.legal(states).argmax(axis=1)


class Last(zerodojo.Player):
    def choose(self, game, states, rng):
        return game.actions - 1 - game.legal(states)[:, ::-1].argmax(axis=1)


def against_itself(game, player):
    results = play_against(game, player, {"self": player}, 40, 0, 1, Deadline())
    return strength_of(game, results)["vs_self"]


@pytest.fixture
def book(tmp_path):
    def write(text):
        (tmp_path / "book").write_text(text)
        return tmp_path / "book"

    return write


def test_the_points_of_an_opening_count(book):
    result = zerodojo.match(Piles(), "random", "random", games=40)
    assert (result.draws, result.details["points"]) == (0, 2 + 8 * result.score)
    result = zerodojo.match(Piles(), "random", "random", games=2, openings=book("0 1"))
    assert (result.wins, result.losses, result.details["points"]) == (1, 1, 6)


def test_they_count_in_a_tournament_and_in_a_runs_evaluation(book):
    rows = zerodojo.tournament(Piles(), First(), Last(), games=2, openings=book("1 0"))
    assert [row["score"] for row in rows] == [0.5, 0.5]
    player = named_player(game := Piles(), "random", np.random.default_rng(0))
    figures = against_itself(game, player)
    assert (figures["draws"], figures["points"]) == (0, 2 + 8 * figures["score"])


def test_two_games_that_are_repeated_tell_no_more_than_those_two(book):
    def played(games):
        options = {"games": games, "openings": book("-")}
        result = zerodojo.match(Piles(), First(), Last(), **options)
        rows = zerodojo.tournament(Piles(), First(), Last(), **options)
        figures = result.score, result.interval, result.elo, result.details["points_interval"]
        return *figures, [(row["elo"], row["elo_interval"]) for row in rows]

    assert played(200) == played(2)
    assert played(200)[:2] == (1, pytest.approx((0.2065, 1), abs=1e-4))


def test_equal_players_are_rated_alike_however_many_seats_there_are():
    class ForFour(Piles):
        players = 4

        def to_move(self, states):
            return (states == 0).sum(axis=1) % 4

    result = zerodojo.match(game := ForFour(), First(), First(), games=40)
    player = named_player(game, First(), np.random.default_rng(0))
    figures = against_itself(game, player)
    assert (result.score, result.elo, figures["elo"]) == (0.25, 0, 0)


def test_an_opening_for_another_number_of_players_is_refused(book):
    opening = book(str(zerodojo.new_game("rummikub", players=3, seed=0)))
    with pytest.raises(zerodojo.InputError, match="line 1: the opening is for 3 players"):
        zerodojo.match("rummikub", "random", "random", openings=opening)


def test_a_mirrored_game_is_a_repeat(book):
    class Outermost(zerodojo.Player):
        def choose(self, game, states, rng):
            is_left = game.observe(states)[:, :2, :, 0].any(axis=(1, 2))
            return np.where(is_left, *(one().choose(game, states, rng) for one in (First, Last)))

    sides, opening = (Outermost(), Outermost()), book("11")
    once, mirrored = (zerodojo.match("connect4", *sides, games=n, openings=opening) for n in (2, 4))
    assert (mirrored.distinct_games, mirrored.interval) == (2 * once.distinct_games, once.interval)


def test_a_puzzle_that_comes_again_is_a_repeat():
    game = Corridor(2)
    one, many = (solve_rates(game, constant_evaluator(game), n, 0, 0)["level_1"] for n in (1, 50))
    assert many["interval"] == one["interval"]


class Compact(Piles):
    def parse(self, text):
        return super().parse(" ".join(text.strip("-")))


class Shuffled(Piles):
    levels = 2

    def reset(self, level, count, rng):
        return level * rng.permuted(super().reset(level, count, rng), axis=1)


class SetUp(Piles):
    def parse(self, text):
        return np.array([int(pile) for pile in text.split("/")])


def read(game, text):
    return next(zerodojo.read_positions(game, text))


@pytest.mark.parametrize(("game", "text"), [(Piles(), "1 0 2 3"), (Compact(), "1023")])
def test_a_record_has_its_winner_its_points_and_its_text(game, text):
    end = read(game, text)
    assert (end.over, end.winner, end.points, len(end.history)) == (True, 1, [2, 10], 5)
    assert read(game, str(end)).points == [2, 10]


def test_a_record_with_a_notation_of_its_own_is_played_through():
    end = read(ROOT / "examples/othello.py", "E6 f4 e3 f6 g5 d6 e7 f5 c5")
    assert (end.winner, end.points, str(end)) == (0, [1, -1], "e6 f4 e3 f6 g5 d6 e7 f5 c5")


@pytest.mark.parametrize("options", [{"seed": 1}, {"seed": 2, "level": 1}, {}])
def test_a_game_from_a_random_start_reads_back_as_it_was_played(options):
    end = zerodojo.new_game(game := Shuffled(), **options).play(0).play(1).play(2).play(3)
    again = read(game, str(end))
    assert (again.points, repr(again.history[0])) == (end.points, repr(end.history[0]))
    assert sum(read(game, "0 1 2 3").points) == 24


def test_a_position_that_was_set_up_prints_as_it_was_given_and_is_no_false_draw():
    class Strict(SetUp):
        def parse(self, text):
            if "/" not in text:
                raise zerodojo.InputError("it needs four piles")
            return super().parse(text)

    assert str(read(Strict(), "3/0/0/1")) == str(read(SetUp(), "3/0/0/1")) == "3/0/0/1"
    with pytest.raises(zerodojo.InputError, match="add position_winner"):
        _ = read(SetUp(), "0/0/0/0").winner
