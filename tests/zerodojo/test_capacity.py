import pytest
from hypothesis import given
from hypothesis import strategies as st

from zerodojo import InputError
from zerodojo.base.errors import RunFailed
from zerodojo.run.cluster.capacity import Capacity, Needs, Plan
from zerodojo.run.config.schema import Config, RunSettings
from zerodojo.run.watchdog import Watchdog


def plan(capacity, count=0, backend="auto", workers=1):
    config = Config()
    config.actors.count, config.inference.backend, config.learner.workers = count, backend, workers
    return Plan(config, capacity)


@pytest.mark.parametrize(
    ("cores", "threads", "actors"), [(1, 1, 1), (2, 1, 1), (8, 2, 6), (64, 8, 56)]
)
def test_a_run_alone_fills_the_machine(cores, threads, actors):
    machine = Capacity(cores, 0, cores)
    assert plan(machine).learner_threads == threads
    assert plan(machine).actors(machine) == [Needs(1)] * actors


@given(st.integers(1, 40), st.lists(st.integers(0, 6), min_size=1, max_size=5))
def test_runs_that_share_a_cluster_each_have_an_actor_and_reserve_no_more_than_it_has(
    cores, counts
):
    plans = []
    for count in counts:
        earlier = tuple(one.cores_wanted for one in plans)
        plans.append(plan(Capacity(cores, 0, 1, earlier), count))
    reserved = 0
    for one in plans:
        others = tuple(other.cores_wanted for other in plans if other is not one)
        actors = one.actors(Capacity(cores, 0, 1, others))
        assert actors
        reserved += one.learner.cpus + sum(actor.cpus for actor in actors)
    assert reserved <= cores


def test_actors_share_a_card_with_each_other_and_the_learner():
    machine = Capacity(8, 1, 8)
    assert plan(machine).learner == Needs(1, 0.25)
    assert plan(machine, backend="torch-cuda").actors(machine) == [Needs(1, 0.25)] * 3
    assert plan(machine).actors(machine) == [Needs(1, 0.25)] * 3 + [Needs(1)] * 4
    with pytest.raises(InputError, match="room for 3 actors"):
        plan(machine, 4, "torch-cuda")


def test_each_rank_of_a_parallel_learner_has_a_card_to_itself():
    machine = Capacity(16, 3, 16)
    parallel = plan(machine, backend="torch-cuda", workers=2)
    assert (parallel.learner, parallel.actors(machine)) == (Needs(1, 1), [Needs(1, 0.25)] * 4)


def test_the_watchdog_ignores_its_own_sleep_and_tells_less_and_less_often_until_it_gives_up():
    now, said = [0.0], []
    watchdog = Watchdog(
        RunSettings(stall_seconds=60, give_up_minutes=5), said.append, lambda: now[0]
    )
    now[0] += 10_000
    watchdog.check()
    assert said == []
    with pytest.raises(RunFailed, match="300 s: the actors are playing, but no game has ended"):
        while True:
            now[0] += 1
            watchdog.hear_learner((0, 0))
            watchdog.hear_actor(0)
            watchdog.check()
    assert [line.split(":")[0] for line in said] == [f"Stalled for {n} s" for n in (60, 120, 240)]
