import asyncio
import json
import re
import tempfile
from dataclasses import asdict, replace

import pytest

import zerodojo
from tests.runs import SMALL
from tests.support import ROOT, json_lines
from zerodojo import InputError
from zerodojo.api import runs
from zerodojo.learner.nets.model import StoredModel
from zerodojo.web.library import Library

EXPERT = ".....1..9....4...8..6.89...5......317.3.9.8.5.8..1..6.15.73.......9.....3.8..2..."


def test_every_public_name_loads_and_is_in_the_manual():
    manual = (ROOT / "docs" / "python.md").read_text()
    for name in zerodojo.__all__:
        assert getattr(getattr(zerodojo, name), "__name__", name) == name
        assert re.search(rf"`{name}\b", manual), name


def test_solve_and_match_give_what_the_commands_give(cli, tmp_path):
    (tmp_path / "puzzle").write_text(EXPERT)
    (printed,) = json_lines(cli("solve", "sudoku", "puzzle", "--steps", "--json").out)
    found = zerodojo.solve("sudoku", EXPERT, steps=True)
    assert (found.solution, found.evaluations) == (printed["solution"], printed["evaluations"])
    assert [step.move for step in found.steps] == [step["move"] for step in printed["steps"]]

    options = "--games", 6, "--simulations", 0, "--seed", 3, "--json"
    (printed,) = json_lines(cli("match", "connect4", "shipped", "random", *options).out)
    result = zerodojo.match("connect4", "shipped", "random", games=6, simulations=0, seed=3)
    assert json.loads(json.dumps(asdict(result))).items() <= printed.items()


def test_a_batch_is_answered_in_order_whatever_its_sizes_and_faults(tmp_path):
    small, big = (next(zerodojo.generate("sudoku", size=size)) for size in (4, 9))
    lines = [big.puzzle, small.puzzle, "123", "11" + "." * 79, big.puzzle]
    (path := tmp_path / "puzzles").write_text("\n".join(lines))
    for given in (lines, path, path.read_bytes(), path.read_text()):
        faults = []
        found = zerodojo.solve_all("sudoku", given, method="logic", on_error=faults.append)
        assert [one.solution for one in found] == [big.solution, small.solution, None, big.solution]
        assert [str(fault)[:7] for fault in faults] == ["line 3:"]
    found = zerodojo.solve_all("sudoku", lines, method="exact")
    assert [next(found).solution for _ in range(2)] == [big.solution, small.solution]
    with pytest.raises(InputError, match=r"^line 3:"):
        next(found)


def test_the_commands_options_are_the_functions(tmp_path):
    options = {"games": 2, "size": 9, "rule": "standard", "save": tmp_path / "games.sgf"}
    zerodojo.match("gomoku", "random", "random", **options)
    ends = list(zerodojo.read_positions("gomoku", options["save"], rule="standard"))
    assert [(len(end.facts["board"]), end.over) for end in ends] == [(9, True)] * 2
    found = zerodojo.solve("sudoku", "1..." + "." * 12, method="qubo", starts=1)
    assert found.details["starts"] == 1
    rows = zerodojo.evaluate("sudoku", games=4, size=4)
    assert (rows[0]["test"], rows[0]["score"], rows[0]["untrained"]["puzzles"]) == ("level_1", 1, 4)


def test_a_message_names_an_option_as_its_user_wrote_it(refused):
    assert "error: --time-limit must" in refused(
        "solve", "sudoku", "-", "--method", "qubo", "--time-limit", 0
    )
    with pytest.raises(InputError, match=r"^time_limit must"):
        zerodojo.solve("sudoku", EXPERT, method="qubo", time_limit=0)


def test_no_temporary_file_is_written(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    model = zerodojo.load(zerodojo.load("connect4").to_bytes())
    assert zerodojo.analyze("connect4", "121212", player=model).best == "1"


@pytest.mark.slow
def test_a_sweep_gives_each_of_its_runs(tmp_path):
    keys = "cluster=inline", "replay.backend=sqlite", "stop.steps=2", f"run.dir={tmp_path / 'all'}"
    found = zerodojo.sweep("connect4", *SMALL[1:], *keys, "seed=1,2")
    assert [(run.config["seed"], run.status) for run in found] == [(1, "finished"), (2, "finished")]
    found[0].report().unlink()
    assert found[0].report().is_file()


def test_each_step_has_the_networks_view_of_every_open_cell():
    steps = zerodojo.solve("sudoku", EXPERT, method="net", steps=True).steps
    assert len(steps[0].favourites) == EXPERT.count(".")
    assert 1 / 9 < min(steps[0].favourites.values()) < 0.9
    for step in steps:
        (favourite,) = (move for move in step.favourites if move[:4] == step.move[:4])
        assert step.confidence <= step.favourites[favourite] <= 1
        assert favourite != step.move or step.confidence == step.favourites[favourite]
    assert steps[0].grid.count(".") == EXPERT.count(".") - 1


def test_a_puzzle_with_no_solution_is_a_result():
    found = zerodojo.solve("sudoku", "11" + "." * 79)
    assert (found.status, found.reason) == ("unsolvable", "1 is given twice in row 1")
    puzzle = zerodojo.new_game("sudoku", level="hard", size=6, seed=1)
    assert zerodojo.solve("sudoku", puzzle, method="exact").unique


def test_a_position_is_played_on_without_changing():
    (position,) = zerodojo.read_positions("connect4", "121212 and a remark")
    found = zerodojo.analyze("connect4", position, simulations=16)
    assert (found.best, found.value, next(iter(found.policy))) == ("1", 1, "1")
    end = position.play(found.best)
    assert (end.over, end.winner, str(end), len(end.history)) == (True, 0, "1212121", 8)
    assert (position.over, position.winner, position.to_move) == (False, None, 0)
    assert end.facts["board"][2:4] == ["X......", "XO....."]
    assert zerodojo.analyze("connect4", end).best is None


def test_a_record_keeps_its_order_its_size_and_its_set_up_stones():
    diagram = '{"black": ["a1", "c3"], "white": [], "to_move": "white", "size": 11}'
    for text in ("h8 a1 b2 i9", diagram):
        (start,) = zerodojo.read_positions("gomoku", text)
        position = start.play("e5").play("d4")
        (saved,) = zerodojo.read_positions("gomoku", position.record(".sgf").encode())
        assert [str(one) for one in saved.history] == [str(one) for one in position.history]
        (written,) = zerodojo.read_positions("gomoku", str(position))
        assert (written.facts, written.to_move) == (position.facts, position.to_move)


def test_a_rummikub_turn_is_checked_and_shows_only_the_movers_rack():
    text = '{"rack": ["r6", "k1"], "table": [["r4", "r5", "r6", "r7", "r8"]], "opened": true}'
    (position,) = zerodojo.read_positions("rummikub", text)
    with pytest.raises(InputError, match="r8 must stay on the table"):
        position.play({"table": [["r4", "r5", "r6", "r7"]]})
    split = [["r4", "r5", "r6"], ["r6", "r7", "r8"]]
    after = position.play({"table": split})
    assert after.last_move == {"play": ["r6"], "table": split}
    assert (after.to_move, after.facts["table"], after.facts["opponents"]) == (1, split, [1])
    assert position.play("draw").facts["pool"] == position.facts["pool"] - 1

    position = zerodojo.new_game("rummikub", players=3, seed=0)
    assert (len(position.facts["rack"]), position.facts["opponents"]) == (14, [14, 14])
    while not position.over:
        best = zerodojo.analyze("rummikub", position, player="max-tiles").best
        position = position.play(best)
        assert sorted(position.last_move["play"]) == sorted(best["play"])
    assert position.winner == position.history[-2].to_move


def test_a_faulty_line_is_raised_or_handed_over(tmp_path):
    (path := tmp_path / "games").write_text("44\n48\n12\n")
    with pytest.raises(InputError, match=r"^line 2: '48'"):
        list(zerodojo.read_positions("connect4", path))
    faults = []
    found = zerodojo.read_positions("connect4", path, on_error=faults.append)
    assert (list(map(str, found)), len(faults)) == (["44", "12"], 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: zerodojo.solve("connect4", "44"), "is for puzzles"),
        (lambda: zerodojo.solve("sudoku", ""), "^the text has no position"),
        (lambda: zerodojo.solve("sudoku", f"{EXPERT}\n{EXPERT}"), "give one position"),
        (lambda: zerodojo.solve("sudoku", EXPERT, method="guess"), "must be one of"),
        (lambda: zerodojo.solve("sudoku", EXPERT, model="connect4"), "is for connect4"),
        (lambda: zerodojo.analyze("connect4", "4", simulations=-1), "between 0 and"),
        (lambda: zerodojo.analyze("sudoku", zerodojo.new_game("connect4")), "is of connect4"),
        (lambda: zerodojo.match("sudoku", "shipped", "random"), "one player"),
        (lambda: zerodojo.analyze("renju", "h8", player="engine:absent"), "only in a match"),
        (lambda: zerodojo.load("untrained"), "needs a game"),
        (lambda: zerodojo.load("no/such/file"), "No such file"),
        (lambda: zerodojo.load(b"text"), "not a zerodojo model"),
        (lambda: zerodojo.train("connect4", "net.widht=8"), "did you mean"),
        (lambda: zerodojo.Run("no/such/run"), "does not exist"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_model_that_is_not_what_it_says_is_refused():
    whole = StoredModel.from_bytes(zerodojo.load("connect4").to_bytes())
    for faulty, message in (
        (replace(whole, weights={}), "^the model's weights do not fit"),
        (replace(whole, net=replace(whole.net, blocks="many")), "^net.blocks must be"),
    ):
        with pytest.raises(InputError, match=message):
            zerodojo.load(faulty.to_bytes())


def test_a_model_cannot_name_a_file_to_run(tmp_path):
    (path := tmp_path / "own.py").write_text("raise KeyboardInterrupt")
    data = replace(
        StoredModel.from_bytes(zerodojo.load("connect4").to_bytes()), game=str(path)
    ).to_bytes()
    assert zerodojo.load(data).game == str(path)
    with pytest.raises(InputError, match="an unknown game"):
        Library(tmp_path).keep_upload("model", data)


@pytest.mark.slow
def test_train_works_inside_an_event_loop_and_an_interrupt_saves(tmp_path, monkeypatch, capsys):
    """A notebook runs its cells in a loop, and its stop button raises KeyboardInterrupt."""
    monkeypatch.chdir(tmp_path)
    follow = runs._echo

    def interrupt_once_it_plays(log, seen):
        run = zerodojo.Run(log.parent)
        if run.status == "running" and run.live.get("steps"):
            raise KeyboardInterrupt
        return follow(log, seen)

    async def cell():
        return zerodojo.train("connect4", *SMALL[1:], "cluster=inline", "replay.backend=sqlite")

    monkeypatch.setattr(runs, "_echo", interrupt_once_it_plays)
    run = asyncio.run(cell())
    assert (run.status, run.path.parent) == ("interrupted", tmp_path / "runs")
    assert "Training connect4 in runs/" in capsys.readouterr().err
    assert [actor["health"] for actor in run.live["actors"]] == ["alive"]
    assert run.metrics[-1]["steps"] == run.summary["steps"] > 0

    model = zerodojo.load(run.checkpoints[0])
    run.checkpoints[0].unlink()
    opinions = [zerodojo.analyze("connect4", "44", player=one) for one in (model, run)]
    assert opinions[0] == opinions[1] != zerodojo.analyze("connect4", "44")
    (run.path / "summary.json").write_text('{"format": 1, "status": "running"}')
    with pytest.raises(zerodojo.RunFailed, match="was killed"):
        run.wait()
