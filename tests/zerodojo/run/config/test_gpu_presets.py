import pytest

from tests.support import json_lines
from tests.torch_support import cuda
from zerodojo.games.registry import game_names

pytestmark = cuda


@pytest.mark.parametrize("name", game_names())
def test_bench_runs_each_gpu_preset_on_the_card(cli, name):
    status, out, err = cli("bench", f"game={name}_gpu", "--seconds", 1, "--json")
    assert status == 0, err
    playing, training = json_lines(out)
    assert playing["backend"] == "torch-cuda"
    assert "cpu" not in (playing["device"], training["device"])
    assert min(playing["evaluations_per_second"], training["samples_per_second"]) > 0
