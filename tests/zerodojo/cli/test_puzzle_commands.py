"""`solve` and `generate` across sizes and puzzles, and the steps of a solution."""

import re

import numpy as np

from tests.support import json_lines
from zerodojo import make_game


def generate(cli, *options):
    return json_lines(cli("generate", *options, "--json").out)


def solve(cli, tmp_path, game, puzzles, *options):
    (tmp_path / "puzzles.txt").write_text("\n".join(puzzles))
    status, out, err = cli("solve", game, "puzzles.txt", "--json", *options)
    assert (status, err) == (0, "")
    return json_lines(out)


def test_one_model_solves_every_size_in_one_file_in_order(cli, tmp_path):
    made = [
        one
        for size in (9, 4, 16, 6, 4)
        for one in generate(cli, "sudoku", "--size", size, "--level", "medium", "--count", 2)
    ]
    found = solve(cli, tmp_path, "sudoku", [one["puzzle"] for one in made], "--method", "net")
    assert [one["solution"] for one in found] == [one["solution"] for one in made]


def test_a_levels_name_and_number_are_the_same_level(cli):
    assert generate(cli, "sudoku", "--level", "Hard") == generate(cli, "sudoku", "--level", 3)


def test_the_shipped_figure_model_solves_level_twelve_and_the_untrained_does_not(cli, tmp_path):
    made = generate(cli, "figure_sudoku", "--level", 12, "--count", 40)
    lines = cli("generate", "figure_sudoku", "--level", 12, "--count", 40).out.splitlines()
    right = []
    for model in ("shipped", "untrained"):
        found = solve(cli, tmp_path, "figure_sudoku", lines, "--method", "net", "--model", model)
        right.append(sum(a["solution"] == b["solution"] for a, b in zip(found, made, strict=True)))
    assert right[0] >= 38
    assert right[1] <= 12


def test_a_figure_puzzle_may_be_a_grid_under_a_title(cli, tmp_path):
    (made,) = generate(cli, "figure_sudoku", "--level", 12)
    rows = [";".join(row) for row in np.reshape(made["puzzle"].split(), (4, 4))]
    found = solve(
        cli, tmp_path, "figure_sudoku", ["My figures", *rows, "", f"7,{made['puzzle']},12"]
    )
    assert [one["solution"] for one in found] == [made["solution"]] * 2


def test_exact_says_whether_the_solution_is_the_only_one_and_why_there_is_none(cli, tmp_path):
    puzzles = (
        "1" + "." * 15,
        "...3..4114..3...",
        "12.....3" + "." * 7 + "4",
        "6....1.53.4....6....5......5...4.3..",
    )
    several, unique, stuck, deep = solve(cli, tmp_path, "sudoku", puzzles, "--method", "exact")
    assert (several["status"], several["unique"], unique["unique"]) == ("solved", False, True)
    assert "several solutions" in several["reason"]
    assert (stuck["status"], stuck["reason"]) == ("unsolvable", "nothing fits r1c4")
    assert (deep["status"], deep["reason"]) == ("unsolvable", "no solution fits the givens")


def rivals(game, state, step):
    """The legal moves that the reason of a forced Sudoku step says there is one of."""
    names = [game.move_name(move) for move in np.flatnonzero(game.legal(state[None]))]
    if cell := re.fullmatch(r"only option left for (r\dc\d)", step["reason"]):
        return [name for name in names if name.startswith(cell[1])]
    digit, kind, number = re.fullmatch(
        r"only place for (\d) in (\w+) (\d)", step["reason"]
    ).groups()

    def unit(name):
        row, column = int(name[1]), int(name[3])
        return {"row": row, "column": column, "box": (row - 1) // 3 * 3 + (column + 2) // 3}[kind]

    return [name for name in names if name[-1] == digit and unit(name) == int(number)]


def test_steps_replay_to_the_solution_and_each_has_a_true_tier_and_reason(cli, tmp_path):
    game, tiers = make_game("sudoku"), set()
    puzzles = [one["puzzle"] for one in generate(cli, "sudoku", "--level", 4, "--count", 25)]
    # The shipped model would prove every move.
    options = "--simulations", 2, "--model", "untrained"
    found = solve(cli, tmp_path, "sudoku", puzzles, "--steps", *options)
    plain = solve(cli, tmp_path, "sudoku", puzzles, *options)
    assert [{key: one[key] for key in plain[0]} for one in found] == plain
    for one in found:
        state = game.parse(one["puzzle"])
        for step in one["steps"]:
            tiers.add(step["tier"])
            assert (step["tier"] == "forced") == (game.forced(state[None])[0] >= 0)
            if step["tier"] == "forced":
                assert rivals(game, state, step) == [step["move"]]
            state = game.step(state[None], np.array([game.parse_move(state, step["move"])]))[0][0]
        assert one["solution"] in (None, game.format(state))
    assert tiers == {"forced", "search", "value"}
    assert re.search(
        r"\d+  r\dc\d=\d +forced +only place for",
        cli("solve", "sudoku", "puzzles.txt", "--steps").out,
    )


def test_a_puzzles_answer_does_not_depend_on_the_others_though_trees_are_kept(cli, tmp_path):
    puzzles = [one["puzzle"] for one in generate(cli, "sudoku", "--level", 4, "--count", 12)]
    puzzles += puzzles[:3]
    options = "--steps", "--simulations", 3, "--model", "untrained"
    together = solve(cli, tmp_path, "sudoku", puzzles, *options)
    assert len({sum(step["tier"] != "forced" for step in one["steps"]) for one in together}) > 1
    alone = [solve(cli, tmp_path, "sudoku", [puzzle], *options)[0] for puzzle in puzzles]
    assert together == alone
