import pytest

from zerodojo.run.config import budget
from zerodojo.run.config.loading import load_config


@pytest.fixture(autouse=True)
def sixteen_cores(monkeypatch):
    monkeypatch.setattr(budget, "usable_cores", lambda: 16)


def sizes(*overrides):
    config = load_config(["game=renju", *overrides])
    return config.net.width, config.search.simulations, config.learner.batch_size


def test_a_night_on_sixteen_cores_gets_a_larger_network_search_and_batch():
    assert sizes() == (48, 48, 256)
    assert sizes("stop.minutes=480") == sizes("stop.minutes=inf") == (112, 144, 1408)
    cluster = "cluster=attach", "replay.url=redis://localhost", "cluster.cores=160"
    assert sizes("stop.minutes=48", *cluster) == (112, 144, 1408)


@pytest.mark.parametrize("override", ["stop.steps=1000000", "cluster=inline", "net=conv"])
def test_counted_steps_one_core_and_other_networks_keep_the_preset(override):
    assert sizes("stop.minutes=120", override) == sizes(override)


def test_a_given_key_and_a_starting_model_have_the_last_word():
    assert sizes("stop.minutes=480", "net.width=48", "search.simulations=64") == (48, 64, 1408)
    assert sizes("stop.minutes=480", "run.from_model=shipped") == (48, 144, 1408)


def test_the_largest_budget_gives_a_table_that_fits_and_a_buffer_within_the_memory(monkeypatch):
    monkeypatch.setattr(budget, "_MEMORY_SHARE", 0)
    config = load_config(["game=connect4", "stop.minutes=100000"])
    assert (config.net.width, config.replay.max_mb) == (336, 512)
