import pytest
from hypothesis import given
from hypothesis import strategies as st

from zerodojo import InputError
from zerodojo.base.errors import RunFailed
from zerodojo.run.cluster.capacity import SMALL_SHARE, Capacity, Needs, Plan
from zerodojo.run.config.schema import Config, RunSettings
from zerodojo.run.watchdog import Watchdog


def plan(capacity, count=0, backend="auto", workers=1, servers=None, game="sudoku", net="conv"):
    config = Config()
    config.game.name, config.net.kind = game, net
    config.actors.count, config.inference.backend, config.learner.workers = count, backend, workers
    config.inference.servers = servers
    return Plan(config, capacity)


@pytest.mark.parametrize("cores", [1, 2, 8, 64])
def test_a_run_alone_has_an_actor_on_each_core_and_a_table_may_take_them_all(cores):
    machine = Capacity(cores, 0, cores)
    assert plan(machine).actors(machine) == [Needs(1)] * cores
    assert plan(machine).most_learner_cores(cores, cores) == min(cores, 8)
    for workers in (1, 2):
        table = plan(machine, workers=workers, net="sparse")
        assert (table.learner, table.most_learner_cores(cores, cores)) == (Needs(0), cores)


def test_a_given_number_of_actors_fixes_the_split():
    fixed = plan(Capacity(16, 0, 16), count=6, net="sparse")
    assert (fixed.learner, fixed.most_learner_cores(6, 16)) == (Needs(6), 0)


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


@pytest.mark.parametrize(("workers", "servers", "actors"), [(1, 8, 492), (2, 6, 490)])
def test_servers_let_a_large_cluster_use_all_its_cores(workers, servers, actors):
    cluster = Capacity(500, 8, 64)
    large = plan(cluster, backend="torch-cuda", workers=workers)
    assert large.actors(cluster) == [Needs(1)] * actors
    assert large.servers(cluster) == [Needs(0, 0.51)] * servers
    assert large.learner.cpus * workers + servers + actors == 500


@pytest.mark.parametrize("backend", ["auto", "torch-cuda"])
def test_a_compiled_game_has_an_actor_on_each_card_until_the_cards_refuse_it(backend):
    cluster = Capacity(16, 2, 16)
    compiled = plan(cluster, backend=backend, game="connect4")
    assert (compiled.actors(cluster), compiled.servers(cluster)) == ([Needs(0, 0.51)] * 2, [])
    assert compiled.learner.gpus == SMALL_SHARE
    compiled.resident = None
    assert len(compiled.servers(cluster)) == 2 * (backend == "torch-cuda")
    assert len(compiled.actors(cluster)) > 10


def test_a_compiled_game_stays_on_the_cores_with_servers_or_with_no_card():
    for cluster, servers in ((Capacity(16, 1, 16), 1), (Capacity(16, 0, 16), None)):
        assert plan(cluster, servers=servers, game="connect4").resident is None


def test_runs_that_share_one_card_all_find_room_on_it():
    plans = [
        (plan(one, backend="torch-cuda"), one)
        for one in (Capacity(16, 1, 16, (0,) * n) for n in range(3))
    ]
    evaluator = SMALL_SHARE
    assert sum(own.learner.gpus + own.servers(one)[0].gpus + evaluator for own, one in plans) <= 1


def test_without_servers_actors_share_a_card_with_each_other_and_the_learner():
    machine = Capacity(8, 1, 8)
    assert plan(machine).learner == Needs(0, 0.25)
    assert plan(machine, 0, "torch-cuda", servers=0).actors(machine) == [Needs(1, 0.25)] * 3
    assert plan(machine).actors(machine) == [Needs(1, 0.25)] * 3 + [Needs(1)] * 5
    with pytest.raises(InputError, match="room for 3 actors"):
        plan(machine, 4, "torch-cuda", servers=0)
    with pytest.raises(InputError, match="leaves 1 GPUs for 2 inference servers"):
        plan(machine, 4, "torch-cuda", servers=2)


def test_each_rank_of_a_parallel_learner_has_a_card_to_itself():
    machine = Capacity(16, 3, 16)
    parallel = plan(machine, backend="torch-cuda", workers=2, servers=0)
    assert (parallel.learner.gpus, parallel.actors(machine)) == (1, [Needs(1, 0.25)] * 4)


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
