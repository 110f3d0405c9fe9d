"""Files as people and other programs saved them, each with its right answer."""

import json
from pathlib import Path

import pytest

SAVED = Path(__file__).parent / "saved"
CASES = [json.loads(line) for line in (SAVED / "answers.jsonl").read_text().splitlines()]
QUICKLY = {"solve": ["--method", "exact"], "analyze": ["--simulations", "16"], "engine": []}


def in_order(best):
    if not isinstance(best, dict):
        return best
    return sorted(best["play"]), sorted(map(sorted, best["table"]))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_saved_file_gets_its_right_answer(case, cli):
    file, command, expected = SAVED / case["file"], case["command"], case["expect"]
    if "openspiel" in command[-1]:
        pytest.importorskip("pyspiel")
    if case.get("stdin"):
        status, out, err = cli(*command, typed=file.read_text())
        answers = [line for line in out.splitlines() if not line.startswith("MESSAGE")]
        assert (status, answers) == (0, expected["lines"]), err
        return
    options = case.get("options", QUICKLY[command[0]])
    status, out, err = cli(*command, file, *options, "--json")
    rows = [json.loads(line) for line in out.splitlines()]
    if isinstance(expected, list):
        assert (status, [row["puzzle"] for row in rows]) == (0, expected), err
    elif "refuse" in expected:
        assert (status, [row["puzzle"] for row in rows]) == (2, expected.get("puzzles", []))
        (message,) = err.splitlines()
        assert all(words in message for words in expected["refuse"])
    else:
        assert status == 0, err
        assert [in_order(row["best"]) for row in rows] == list(map(in_order, expected["best"]))
