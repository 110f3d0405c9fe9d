"""`solve --method qubo`, `solve --method polynomial` and `qubo`."""

import json

import dimod
import pytest
from dwave.samplers import SimulatedAnnealingSampler

from tests.support import json_lines
from zerodojo.base import checks
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle

SMALL, ITS_SOLUTION = "...3..4114..3...", "4123234114323214"


@pytest.fixture(autouse=True)
def small(tmp_path):
    (tmp_path / "small.txt").write_text(SMALL)


def generate(cli, tmp_path, game, *options):
    made = json_lines(cli("generate", game, "--count", 3, "--json", *options).out)
    (tmp_path / "puzzles.txt").write_text("".join(one["puzzle"] + "\n" for one in made))
    return [one["solution"] for one in made]


def solve(cli, *arguments):
    status, out, err = cli("solve", *arguments, "--json")
    assert (status, err) == (0, "")
    return json_lines(out)


@pytest.mark.parametrize(
    ("method", "game", "options"),
    [
        ("qubo", "sudoku", ("--level", "expert")),
        ("qubo", "sudoku", ("--size", 6, "--level", "expert")),
        ("qubo", "sudoku", ("--size", 16)),
        ("qubo", "figure_sudoku", ("--level", 12)),
        ("polynomial", "sudoku", ("--size", 4, "--level", "expert")),
    ],
)
def test_they_solve_with_no_solver_and_no_propagation(
    cli, tmp_path, monkeypatch, method, game, options
):
    solutions = generate(cli, tmp_path, game, *options)
    for name in ("solve_exactly", "forced", "play_forced", "step"):
        monkeypatch.delattr(ExactCoverPuzzle, name)
    found = solve(cli, game, "puzzles.txt", "--method", method, "--time-limit", 60)
    assert [one["solution"] for one in found] == solutions
    assert all(one.get("energy", one.get("residual")) < 1e-20 for one in found)


@pytest.mark.parametrize(("method", "measure"), [("qubo", "energy"), ("polynomial", "residual")])
def test_they_give_up_at_their_limit_with_what_is_left_and_plot_it(cli, tmp_path, method, measure):
    (tmp_path / "odd.txt").write_text(
        f"6....1.53.4....6....5......5...4.3..\n{ITS_SOLUTION}\n11{'.' * 14}"
    )
    assert solve(cli, "sudoku", "odd.txt", "--method", "exact")[0]["reason"].startswith("no sol")
    options = "--method", method, "--time-limit", 0.05, "--plot", "energy.svg"
    hopeless, full, clash = solve(cli, "sudoku", "odd.txt", *options)
    assert (hopeless["status"], hopeless["solution"]) == ("failed", None)
    assert hopeless[measure] > 0
    assert (full["status"], clash["status"]) == ("solved", "unsolvable")
    assert "puzzle 1: failed" in (tmp_path / "energy.svg").read_text()
    assert (
        solve(cli, "sudoku", "odd.txt", "--method", method, "--time-limit", 60, "--starts", 2)[0][
            "starts"
        ]
        == 2
    )


def test_another_sampler_can_be_named_and_given_options(cli):
    tabu = "--sampler", "dwave.samplers:TabuSampler", "--sampler-option", "num_reads=2"
    (found,) = solve(cli, "sudoku", "small.txt", "--method", "qubo", "--time-limit", 60, *tabu)
    assert found["solution"] == ITS_SOLUTION
    guess = "--sampler", "dimod.RandomSampler", "--starts", 1
    assert solve(cli, "sudoku", "small.txt", "--method", "qubo", *guess)[0]["status"] == "failed"


def test_a_model_goes_out_and_its_sample_comes_back_in_every_form(cli, tmp_path):
    (facts,) = json_lines(cli("qubo", "sudoku", "small.txt", "--out", "model", "--json").out)
    with (tmp_path / "model.bqm").open("rb") as file:
        model = dimod.BinaryQuadraticModel.from_file(file)
    (printed,) = json_lines(cli("qubo", "sudoku", "small.txt", "--json").out)
    assert dimod.BinaryQuadraticModel.from_serializable(printed["model"]) == model
    assert cli("qubo", "sudoku", "small.txt").out == (tmp_path / "model.txt").read_text()

    samples = SimulatedAnnealingSampler().sample(model, num_reads=10, seed=0)
    best = {name: int(samples.first.sample[name]) for name in facts["variables"]}
    for text in (
        json.dumps(samples.to_serializable()),
        json.dumps(samples.change_vartype("SPIN", inplace=False).to_serializable(), indent=1),
        samples.to_pandas_dataframe().to_csv(),
        json.dumps(best),
        json.dumps(dict(enumerate(best.values()))),
        json.dumps([[0] * len(best), list(best.values())]),
        "".join(map(str, best.values())),
        "\r\n".join(str(2 * bit - 1) for bit in best.values()),
        " ".join(name for name, bit in best.items() if bit),
    ):
        (tmp_path / "sample").write_text(text, "utf-16")
        (found,) = json_lines(
            cli("qubo", "sudoku", "small.txt", "--decode", "sample", "--json").out
        )
        assert (found["solution"], found["energy"]) == (ITS_SOLUTION, 0), text

    (tmp_path / "sample").write_text("0" * len(best))
    assert "failed energy 40" in cli("qubo", "sudoku", "small.txt", "--decode", "sample").out


@pytest.mark.parametrize(
    ("arguments", "sample", "cause"),
    [
        ("solve sudoku small.txt --method qubo --sampler absent:Sampler", "", "No module named"),
        ("solve sudoku small.txt --method qubo --sampler os:getcwd", "", "not a dimod sampler"),
        ("solve sudoku small.txt --method qubo --sampler-option typo=1", "", "no option 'typo'"),
        ("solve sudoku small.txt --method qubo --sampler-option num_reads=x", "", "sampler failed"),
        ("solve sudoku small.txt --method qubo --time-limit 0", "", "--time-limit"),
        ("solve sudoku small.txt --method qubo --plot energy.doc", "", "--plot must be"),
        ("solve sudoku small.txt --method qubo --steps", "", "no --steps"),
        ("solve sudoku small.txt --plot energy.png", "", "--plot is for"),
        ("solve sudoku small.txt --method polynomial --form cubic", "", "--form must be"),
        ("solve figure_sudoku small.txt --method polynomial", "", "cells that are numbers"),
        ("qubo connect4 small.txt", "", "for puzzles"),
        ("qubo sudoku small.txt --out small", "", "small.txt already exists"),
        ("qubo sudoku small.txt --index 2", "", "no puzzle 2"),
        ("qubo sudoku sample", f"{SMALL}\n{SMALL}", "--index"),
        ("qubo sudoku sample", "11" + "." * 14, "given twice"),
        ("qubo sudoku small.txt --decode sample", "0 1 0", "and the sample 3"),
        ("qubo sudoku small.txt --decode sample", '{"r9c9=9": 1}', "not a variable"),
        ("qubo sudoku small.txt --decode sample", "[1, 0", "not a sample"),
        ("qubo sudoku small.txt --decode sample", "", "not a sample"),
    ],
)
def test_bad_input_is_refused(refused, tmp_path, arguments, sample, cause):
    (tmp_path / "sample").write_text(sample)
    assert cause in refused(*arguments.split())


@pytest.mark.parametrize("arguments", ["qubo", "solve --method qubo", "solve --method polynomial"])
def test_a_missing_library_is_answered_with_the_extras_name(refused, monkeypatch, arguments):
    monkeypatch.setattr(checks, "find_spec", lambda _: None)
    assert "zerodojo[classical]" in refused(*arguments.split(), "sudoku", "small.txt")
