import json

import numpy as np
import pytest

from tests.support import json_lines
from zerodojo import InputError, make_game
from zerodojo.games.game import NO_MOVE
from zerodojo.games.play.moves import random_opening, random_playout
from zerodojo.games.renju.notation import read_point

RENJU, FREESTYLE = make_game("renju"), make_game("gomoku")
STANDARD = make_game("gomoku", rule="standard")
DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)


def diagram(game, black, white="", to_move="black"):
    return game.parse(json.dumps({"black": black, "white": white, "to_move": to_move}))


def play(game, state, name):
    return game.step(state[None], np.array([game.parse_move(state, name)]))


def crowded(game, count, seed, most=60):
    rng = np.random.default_rng(seed)
    return random_opening(game, game.reset(1, count, rng), rng.integers(8, most, size=count), rng)


def run_through(stones, point, direction):
    run = [point]
    for sign in (1, -1):
        at = point
        while (at := (at[0] + sign * direction[0], at[1] + sign * direction[1])) in stones:
            run.append(at)
    return frozenset(run)


def plain_foul(black, empty, point):
    """The rule book, word for word, with no tables. Gives `five`, a foul, or None."""
    black, empty = black | {point}, empty - {point}

    def near(direction):
        return empty & {
            (point[0] + k * direction[0], point[1] + k * direction[1]) for k in range(-4, 5)
        }

    def fours(stones, direction):
        """Each four, as its stones, once for every point that makes it five."""
        runs = (
            (at, run_through(stones | {at}, point, direction)) for at in near(direction) - stones
        )
        return [run - {at} for at, run in runs if len(run) == 5]

    lengths = [len(run_through(black, point, direction)) for direction in DIRECTIONS]
    if 5 in lengths:
        return "five"
    if sum(len(set(fours(black, direction))) for direction in DIRECTIONS) > 1:
        return "double-four"
    if max(lengths) > 5:
        return "overline"
    threes = [
        [
            at
            for at in near(direction)
            if len(made := fours(black | {at}, direction)) == 2 and made[0] == made[1]
        ]
        for direction in DIRECTIONS
        if not fours(black, direction)
    ]
    if sum(map(bool, threes)) < 2:
        return None
    real = sum(any(plain_foul(black, empty, at) is None for at in ways) for ways in threes)
    return "double-three" if real > 1 else None


def test_fouls_agree_with_the_rule_book_on_random_boards():
    game, rng, kinds = make_game("renju", 9), np.random.default_rng(0), set()
    for _ in range(25):
        grid = rng.choice(3, (9, 9), p=[0.62, 0.32, 0.06])
        empty, black, white = ({*map(tuple, np.argwhere(grid == n).tolist())} for n in range(3))
        state = game.set_up(*([game.point_of(9 * r + c) for r, c in s] for s in (black, white)), 0)
        verdicts = {
            9 * row + column: plain_foul(black, empty, (row, column)) for row, column in empty
        }
        expected = {point: kind for point, kind in verdicts.items() if kind not in (None, "five")}
        assert game.forbidden(state) == expected
        kinds |= set(expected.values())
    assert len(kinds) == 3


@pytest.mark.parametrize("name", ["suites", "quiz", "oracle", "disputed"])
def test_published_positions_have_the_right_points_and_kinds(data, name):
    for row in json_lines((data / "renju" / f"forbidden_{name}.jsonl").read_text()):
        found = RENJU.annotations(RENJU.parse(json.dumps(row)))["fouls"]
        assert found == row.get("oracle_forbidden", row["forbidden"])
        assert name == "disputed" or not found.keys() & row["allowed"]


@pytest.mark.parametrize(
    ("black", "white", "kind"),
    [
        ("f8 g8 h6 h7", "", "double-three"),
        ("f8 g8 h6 h7", "e8", None),
        ("e8 f8 g8 h5 h6 h7", "d8 h4", "double-four"),
        ("e8 g8 i8 k8", "", "double-four"),
        ("e8 f8 g8 i8 j8", "", "overline"),
        ("e8 f8 g8 h6 h7", "", None),
        ("d8 e8 f8 g8 h5 h6 h7 h9 h10", "", None),
    ],
)
def test_the_foul_at_the_centre(black, white, kind):
    assert RENJU.annotations(diagram(RENJU, black, white))["fouls"].get("h8") == kind


@pytest.mark.parametrize(
    ("game", "colour", "wins"),
    [(RENJU, 1, True), (FREESTYLE, 0, True), (STANDARD, 0, False), (STANDARD, 1, False)],
)
def test_whether_six_in_a_row_win(game, colour, wins):
    stones = ("e8 f8 g8 i8 j8", "")[:: 1 - 2 * colour]
    _, rewards, done = play(game, diagram(game, *stones, ("black", "white")[colour]), "h8")
    assert (done[0], rewards[0, colour], rewards[0].sum()) == (wins, wins, 0)


def test_a_forbidden_point_is_refused_with_its_reason_but_white_may_play_it():
    with pytest.raises(InputError, match="h8 is forbidden to Black: it makes a double three"):
        play(RENJU, diagram(RENJU, "f8 g8 h6 h7"), "h8")
    assert not play(RENJU, diagram(RENJU, "f8 g8 h6 h7", to_move="white"), "h8")[2][0]


@pytest.mark.parametrize(("first_row", "rewards"), [("XXOOXX.O.", [0, 0]), ("XXX.XXO.O", [-1, 1])])
def test_a_full_board_is_drawn_and_black_loses_with_only_fouls_left(first_row, rewards):
    game = make_game("renju", 9)
    rows = [first_row] + [("XXOO" * 4)[2 * (row % 2) :][:9] for row in range(1, 9)]
    points = {mark: [] for mark in "XO."}
    for index, mark in enumerate("".join(rows)):
        points[mark].append(game.point_of(index))
    state = game.set_up(points["X"], points["O"], 1)[None]
    state, found, done = game.step(state, np.array([game.move_of(points["."][1])]))
    if not done[0]:
        state, found, done = game.step(state, np.array([game.move_of(points["."][0])]))
    assert (done[0], found[0].tolist()) == (True, rewards)


@pytest.mark.parametrize("game", [RENJU, FREESTYLE, STANDARD, make_game("renju", 20)])
def test_shapes_kept_move_by_move_equal_those_worked_out_afresh(game):
    states = crowded(game, 100, 0, most=150)
    assert np.array_equal(game.from_stored(game.to_stored(states)), states)
    assert game.to_stored(states).shape[1] < game.actions / 3


def test_the_curriculum_climbs_through_three_boards():
    game, rng = make_game("renju", 15, 9), np.random.default_rng(0)
    assert [game.legal(game.reset(level, 1, rng)).sum() for level in (1, 2, 3)] == [81, 121, 225]
    assert make_game("renju", 20, 9).level_names == ("10x10", "12x12", "20x20")
    assert make_game("renju", 9, 11).levels == 1


def test_the_first_four_planes_are_the_basic_input():
    own, other, last, colour = RENJU.observe(RENJU.parse("a1 c2 b1")[None])[0, :4]
    assert [np.argwhere(plane).tolist() for plane in (own, other, last)] == [
        [[1, 2]],
        [[0, 0], [0, 1]],
        [[0, 1]],
    ]
    assert (colour == 1).all()
    assert (RENJU.observe(RENJU.parse("-")[None])[0, 3] == 2).all()


@pytest.mark.parametrize("game", [RENJU, STANDARD])
def test_every_move_that_is_pruned_loses_by_force(game):
    states = crowded(game, 400, 1)
    states = states[game.forced(states) == NO_MOVE]
    legal = game.legal(states)
    rows, moves = np.nonzero(legal & ~game.branches(states, legal, legal))
    after = game.step(states[rows], moves)[0]
    rewards = game.play_forced(after)[1]
    assert len(set(rows)) > 20
    assert (rewards[np.arange(len(rows)), game.to_move(states[rows])] == -1).all()


def test_a_leafs_effort_finds_nearly_all_the_wins_of_a_far_larger_one():
    states = crowded(RENJU, 1_200, 2)
    few, all_ = ((RENJU.winning_lines(states, one)[:, 2] != NO_MOVE).sum() for one in (30, 2_000))
    assert few > 0.9 * all_ > 10


@pytest.mark.parametrize("effort", [30, 2_000])
@pytest.mark.parametrize("game", [RENJU, FREESTYLE])
def test_the_solvers_lines_leave_no_choice_and_win(game, effort):
    states = crowded(game, 1_200, 2)
    lines = game.winning_lines(states, effort)
    assert (lines[:, 4] != NO_MOVE).sum() > 5
    for state, line in zip(states[:, None], lines, strict=True):
        attacker, done = game.to_move(state)[0], [line[0] == NO_MOVE]
        for ply, move in enumerate(line[line != NO_MOVE]):
            assert game.legal(state)[0, move]
            assert ply % 2 == 0 or move == game.forced(state)[0]
            state, rewards, done = game.step(state, np.array([move]))  # noqa: PLW2901
        if line[0] != NO_MOVE:
            assert (rewards if done[0] else game.play_forced(state)[1])[0, attacker] == 1


def test_white_wins_by_a_four_that_black_may_not_block():
    state = diagram(RENJU, "f8 g8 h6 h7 c3", "d4 e5 f6", "white")
    assert RENJU.move_name(RENJU.winning_lines(state[None], 100)[0, 0]) == "g7"
    assert (
        FREESTYLE.winning_lines(diagram(FREESTYLE, "c3", "d4 e5 f6", "white")[None], 100)[0, 0] < 0
    )


def test_the_solver_finds_a_listed_move_in_the_published_puzzles(data):
    rows = json_lines((data / "renju" / "vcf_puzzles.jsonl").read_text())
    lines = RENJU.winning_lines(np.stack([RENJU.parse(json.dumps(row)) for row in rows]), 20_000)
    for row, line in zip(rows, lines, strict=True):
        assert RENJU.move_name(line[0]) in row["vcf_first_moves"]


@pytest.mark.parametrize(
    ("black", "white", "best"),
    [
        ("a1 b1 c1 d1", "a3 b3 c3 d3", {"e1"}),
        ("h8 h9 h10", "a3 b3 c3 d3", {"e3"}),
        ("a1 o1", "g8 h8 i8", {"f8", "j8"}),
        ("", "", {"h8"}),
    ],
)
def test_patterns_wins_and_else_blocks(black, white, best):
    state, rng = diagram(RENJU, black, white), np.random.default_rng(0)
    assert RENJU.move_name(RENJU.baseline_moves("patterns", state[None], rng)[1][0]) in best


def test_quick_playouts_have_the_odds_of_plain_ones():
    game, rng = make_game("renju", 9), np.random.default_rng(0)
    states = game.parse("e5 a1 e6 a9 f5")[None].repeat(1_500, axis=0)
    plain = random_playout(game, states, rng)
    assert game.playout(states, rng)[:, 0].mean() == pytest.approx(plain[:, 0].mean(), abs=0.1)


def test_a_diagram_with_a_five_is_over():
    assert not RENJU.legal(diagram(RENJU, "a1 a2 a3 a4 a5")[None]).any()
    assert RENJU.move_of(read_point("H8")) == 112
