"""The curves of a run's metrics, at any age."""

import json
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zerodojo.run.folder import RunFolder
from zerodojo.run.tracking import curves
from zerodojo.run.tracking.curves import Curves
from zerodojo.run.tracking.metrics import append_rollback, append_row, read_rows
from zerodojo.run.tracking.report import write_report


def log(folder, steps, sign=1):
    with folder.metrics.open("a") as file:
        for step in steps:
            print(
                json.dumps({"steps": step, "seconds": 5 * step, "loss/x": sign * step}), file=file
            )


@pytest.fixture
def old_run(tmp_path):
    log(folder := RunFolder(tmp_path), range(25_600))
    append_row(folder.metrics, {"steps": 3, "seconds": 15, "elo/rare": 7})
    return folder


def test_an_old_run_has_few_points_that_keep_its_mean_and_its_rare_rows(old_run):
    pairs = Curves.of(old_run).pairs()
    assert len(pairs["loss/x"]) == 400
    assert fmean(value for _, value in pairs["loss/x"]) == pytest.approx(25_599 / 2)
    assert pairs["elo/rare"] == [(15, 7)]


def test_only_new_rows_are_read_and_they_give_the_same_curves(old_run, monkeypatch):
    write_report(old_run)
    log(old_run, range(25_600, 25_700))
    lines, parse = [], curves.parse_row
    monkeypatch.setattr(curves, "parse_row", lambda line: lines.append(line) or parse(line))
    write_report(old_run)
    assert len([*filter(None, lines)]) == 100
    cached = Curves.of(old_run).pairs()
    old_run.curves.unlink()
    assert Curves.of(old_run).pairs() == cached


@pytest.mark.parametrize("cache", [None, "", "[]", '{"format": 2}', '{"format": 1, "offset": "x"}'])
def test_a_cache_that_is_damaged_or_of_another_log_is_ignored(old_run, cache):
    Curves.of(old_run)
    old_run.metrics.unlink()
    log(old_run, range(1, 30_000), sign=-1)
    if cache is not None:
        old_run.curves.write_text(cache)
    assert all(value < 0 for _, value in Curves.of(old_run).pairs()["loss/x"])


def test_a_row_that_is_half_written_counts_once_it_is_whole(old_run):
    with old_run.metrics.open("a", buffering=1) as file:
        print('{"seconds": 1, "la', end="", file=file, flush=True)
        assert "late" not in Curves.of(old_run).pairs()
        print('te": 2}', file=file)
    assert Curves.of(old_run).pairs()["late"] == [(1, 2)]


@given(st.lists(st.integers(-6, 3).filter(bool), max_size=30))
def test_curves_and_rows_agree_on_what_rollbacks_undid(tmp_path_factory, changes):
    folder, step, valid = RunFolder(tmp_path_factory.mktemp("run")), 0, []
    for number, change in enumerate(changes):
        step = max(0, step + change)
        if change < 0:
            append_rollback(folder.metrics, step, number)
            valid = [(seconds, value) for seconds, value in valid if value <= step]
        else:
            append_row(folder.metrics, {"steps": step, "seconds": number, "rollback": 1})
            valid.append((number, step))
    rows = read_rows(folder.metrics)
    assert len(rows) == sum(change > 0 for change in changes)
    assert [(row["seconds"], row["steps"]) for row in rows if "void" not in row] == valid
    assert Curves.of(folder).pairs().get("steps", []) == valid
