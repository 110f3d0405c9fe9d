"""A damaged checkpoint is never believed, and costs no weights that are whole."""

import shutil

import numpy as np
import pytest

import zerodojo
from tests.runs import SMALL
from tests.support import ROOT, json_lines
from zerodojo.base import container


def test_no_changed_bit_of_a_file_goes_unnoticed():
    arrays = {"a": np.arange(6, dtype=np.int32).reshape(2, 3), "b": np.ones(2, np.float32)}
    data = container.pack("model", 1, arrays, facts := {"steps": 20, "rate": 0.1, "name": "é"})
    for at in range(len(data)):
        for bit in range(8):
            changed = data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]
            try:
                found, found_facts = container.unpack("model", 1, changed)
            except zerodojo.InputError:
                continue
            assert found_facts == facts
            np.testing.assert_equal(found, arrays)


@pytest.mark.parametrize("damage", ["cut", "deleted", "header"])
def test_a_model_that_is_newer_than_the_usable_checkpoint_is_kept(cli, tmp_path, damage):
    quick = *SMALL, "cluster=inline", "replay.backend=sqlite", "learner.checkpoint_seconds=99"
    assert cli("train", *quick, "stop.steps=20", "run.dir=run").status == 0
    run = zerodojo.Run(tmp_path / "run")
    model, newest = (run.path / "model.safetensors").read_bytes(), run.checkpoints[0]
    data = newest.read_bytes()
    newest.write_bytes(data[:9999] if damage == "cut" else data.replace(b"samples", b"Samples"))
    if damage == "deleted":
        newest.unlink()
    status, out, err = cli("resume", "run", "stop.steps=2", "--json")
    assert (status, json_lines(out)[0]["steps"]) == (0, 2), err
    (kept,) = run.path.glob("checkpoints/model-*")
    assert (kept.read_bytes(), kept.name in err) == (model, True)
    assert zerodojo.load(kept).info["steps"] == 20
    assert [zerodojo.load(file).info["steps"] for file in run.checkpoints] == [2, 0]


@pytest.mark.parametrize("change", [(b'steps\\": 5', b'steps\\": 6'), (b"samples", b"Samples")])
def test_a_header_with_no_checksum_is_checked_as_far_as_it_can_be(refused, tmp_path, change):
    shutil.copytree(ROOT / "tests/released/format1", tmp_path / "run")
    (file,) = zerodojo.Run(tmp_path / "run").checkpoints
    file.write_bytes(file.read_bytes().replace(*change, 1))
    message = refused("resume", "run")
    assert "no checkpoint is usable" in message and "run.from_model=" in message


@pytest.mark.parametrize("name", ["state.json", "summary.json", "metrics.jsonl", "curves.json"])
def test_a_file_that_is_nested_too_deeply_counts_as_damaged(cli, tmp_path, name):
    shutil.copytree(ROOT / "tests/released/format1", tmp_path / "run")
    (tmp_path / "run" / name).write_text("[" * 100_000 + "\n")
    assert cli("report", "run").status == 0
    status, _, err = cli("clean", "run")
    assert status == 0 or err.endswith(f"{name} is damaged\n")
    assert name != "state.json" or status == 2
