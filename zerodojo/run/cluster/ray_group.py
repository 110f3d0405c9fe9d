"""The processes of a run on Ray. Import it inside a `ray_session`."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import ray
from ray.util.placement_group import placement_group, remove_placement_group
from ray.util.scheduling_strategies import (
    NodeAffinitySchedulingStrategy,
    PlacementGroupSchedulingStrategy,
)

from zerodojo.base.errors import NotForGpu, RunFailed
from zerodojo.base.timing import Every
from zerodojo.run.cluster.capacity import SMALL_SHARE, Capacity, Needs, Plan, exchange_seconds
from zerodojo.run.cluster.jobs import Jobs, check_resources, gpu_advice
from zerodojo.run.cluster.resources import Demand, UsableGpus
from zerodojo.run.cluster.roles import (
    EvaluatorRole,
    LearnerRole,
    SelfPlayRole,
    ServerRole,
    WeightsRelay,
)
from zerodojo.run.config.schema import Config
from zerodojo.run.tracking.terminal import say
from zerodojo.store.store import ControlState, Store

_WAIT_SECONDS, _RESIZE_SECONDS, _SALVAGE_SECONDS = 0.25, 2.0, 20.0
_NAMESPACE = "zerodojo-runs"


class _Member(NamedTuple):
    needs: Needs
    handle: Any
    call: Any


class RayGroup:
    def __init__(self, config: Config) -> None:
        self._name, self._gpus, self._asked = "", UsableGpus(), config.cluster
        capacity = self._capacity()
        memory = max(node["Resources"].get("memory", 0) for node in ray.nodes())
        cores, gpus = max(capacity.cores, self._asked.cores), max(capacity.gpus, self._asked.gpus)
        check_resources(config, cores, gpus, memory)
        if advice := gpu_advice(config, gpus):
            say(advice)
        self._plan = Plan(config, capacity)
        self.learner_threads = self._plan.learner_threads
        self.actor_count = len(self._plan.actors(capacity))
        self._has_trained = False
        # Workers come and go, but the driver's node lasts as long as the run.
        self._here = ray.get_runtime_context().get_node_id()
        self._home, self._home_cores = _learner_node(self._here, self._plan.learner.gpus > 0)
        self._core_demand, self._gpu_demand = Demand(num_cpus=1), Demand(num_cpus=0, num_gpus=1)
        self._handles: list[Any] = []
        self._actors: list[_Member] = []
        self._servers: list[_Member] = []
        self._calls: dict[Any, str] = {}
        self._final_call: Any = None
        self._relay: Any = None
        self._first_card: Any = None
        self._resize = Every(_RESIZE_SECONDS)

    def start(self, jobs: Jobs, store: Store) -> None:
        self._jobs, plan = jobs.resident_on(self._plan.resident), self._plan
        # With several workers, this actor only starts them, and they do the reserving.
        needs = plan.learner if jobs.learner.learner.workers == 1 else Needs(0)
        learner = self._spawn(LearnerRole, needs, _near(self._home))
        self._learner_call = learner.run.remote(jobs, plan.learner)
        self._calls[self._learner_call] = "the learner"

        place: Any
        needs, place = Needs(0), _near(self._here)
        if jobs.evaluator.on_gpu:
            # Left to Ray, its small share could spoil a whole card for a rank of the learner.
            self._first_holder = plan.card_holders(self._capacity())[0]
            self._first_card = placement_group([{"GPU": self._first_holder.gpus + SMALL_SHARE}])
            needs, place = Needs(0, SMALL_SHARE), PlacementGroupSchedulingStrategy(self._first_card)
        # The name tells other runs of this one, and Ray withdraws it when this one ends or dies.
        self._name = f"{secrets.token_hex(6)}:{plan.cores_wanted}"
        self._evaluator = self._spawn(
            EvaluatorRole, needs, place, name=self._name, namespace=_NAMESPACE
        )
        self._calls[self._evaluator.run.remote(jobs)] = "the evaluator"
        self._handles = [learner, self._evaluator]
        self._fit_to_cluster()

    def advance(self) -> bool:
        if self._resize.due():
            self._fit_to_cluster()
        return self._is_pending(self._learner_call)

    def direct(self, control: ControlState, totals: Mapping[str, float]) -> ControlState:
        self._has_trained = bool(totals.get("steps"))
        pause, cores = exchange_seconds(self.actor_count), self._most_learner_cores
        return replace(
            control, servers=len(self._servers), exchange_seconds=pause, learner_cores=cores
        )

    def evaluate_final(self) -> bool:
        if self._final_call is None:
            self._ask_for_nodes(0, 0)
            self._final_call = self._evaluator.finish.remote(self._jobs)
            self._calls[self._final_call] = "the evaluator"
        return self._is_pending(self._final_call)

    def salvage(self) -> None:
        ray.wait([self._learner_call], timeout=_SALVAGE_SECONDS)

    def close(self) -> None:
        for handle in (*self._handles, *(one.handle for one in self._actors + self._servers)):
            ray.kill(handle)
        if self._first_card:
            remove_placement_group(self._first_card)

    @property
    def _most_learner_cores(self) -> int:
        return self._plan.most_learner_cores(self.actor_count, self._home_cores)

    def _capacity(self) -> Capacity:
        nodes = [node for node in ray.nodes() if node["Alive"]]
        cores = [int(node["Resources"].get("CPU", 0)) for node in nodes]
        actors: Any = ray.util.list_named_actors(all_namespaces=True)
        names = {actor["name"] for actor in actors if actor["namespace"] == _NAMESPACE}
        others = tuple(int(name.rpartition(":")[2]) for name in names - {self._name})
        return Capacity(sum(cores), self._gpus.count(nodes), max(cores, default=0), others)

    def _fit_to_cluster(self) -> None:
        capacity = self._capacity()
        actors, servers = self._plan.actors(capacity), self._plan.servers(capacity)
        if len(actors) != self.actor_count:
            self.actor_count = len(actors)
            say(f"The cluster has changed: the actor pool is now {len(actors)}.")
        if self._plan.is_flexible and not self._has_trained:
            # The learner has the longest start, and until it is over it needs a core of its own.
            actors = actors[: max(1, len(actors) - 1)]
        if self._first_card:
            (servers or actors)[0] = self._first_holder
        self._fit(self._servers, servers, "inference server", self._start_server)
        self._fit(self._actors, actors, "actor", self._start_actor)
        self._ask_for_nodes(*capacity.lack_of(self._asked.cores, self._asked.gpus))

    def _ask_for_nodes(self, cores: int, gpus: int) -> None:
        self._core_demand.ask_for(cores)
        self._gpu_demand.ask_for(gpus)

    def _fit(
        self,
        pool: list[_Member],
        wanted: list[Needs],
        title: str,
        start: Callable[[int, Needs], _Member],
    ) -> None:
        while [member.needs for member in pool] != wanted[: len(pool)]:
            member = pool.pop()
            self._calls.pop(member.call, None)
            ray.kill(member.handle)
        for index in range(len(pool), len(wanted)):
            pool.append(start(index, wanted[index]))
            self._calls[pool[-1].call] = f"{title} {index}"

    def _start_server(self, index: int, needs: Needs) -> _Member:
        handle = self._spawn(ServerRole, needs, self._card_for(index))
        call = handle.run.remote(self._jobs, index, needs.gpus > 0, self._relay_for(index))
        return _Member(needs, handle, call)

    def _start_actor(self, index: int, needs: Needs) -> _Member:
        place = _near(self._home) if index < self._most_learner_cores else None
        handle = self._spawn(
            SelfPlayRole, needs, self._card_for(index) if self._plan.resident == "cuda" else place
        )
        relay = None if self._servers else self._relay_for(index)
        return _Member(needs, handle, handle.run.remote(self._jobs, index, needs.gpus > 0, relay))

    def _card_for(self, index: int) -> Any:
        is_grouped = self._first_card and not index
        return PlacementGroupSchedulingStrategy(self._first_card) if is_grouped else None

    def _leave_the_gpus(self, why: NotForGpu) -> None:
        self._fit(self._actors, [], "actor", self._start_actor)
        self._plan.resident, self._jobs = None, self._jobs.resident_on(None)
        how = "through an inference server" if self._jobs.worker.served_net else "on the CPU"
        say(f"The actors search {how}, as {why}")
        self.actor_count = len(self._plan.actors(self._capacity()))
        self._fit_to_cluster()

    def _relay_for(self, index: int) -> Any:
        """The first reads the store itself, as do both of two, which spares them a process."""
        if not index or self.actor_count <= 2:
            return None
        if self._relay is None:
            options = {"num_cpus": 0, "max_restarts": -1, "scheduling_strategy": _near(self._home)}
            self._relay = ray.remote(WeightsRelay).options(**options).remote(self._jobs.store)
            self._handles.append(self._relay)
        return self._relay

    def _spawn(self, role: type, needs: Needs, place: Any, **options: Any) -> Any:
        """If its process dies, Ray starts another and calls `run` again; an exception is final."""
        options |= {"num_cpus": needs.cpus, "num_gpus": needs.gpus, "scheduling_strategy": place}
        return ray.remote(role).options(max_restarts=-1, max_task_retries=-1, **options).remote()

    def _is_pending(self, call: Any) -> bool:
        for done in ray.wait(list(self._calls), timeout=_WAIT_SECONDS)[0]:
            who = self._calls.pop(done)
            try:
                ray.get(done)
            except ray.exceptions.RayError as error:
                if isinstance(cause := getattr(error, "cause", None), NotForGpu):
                    self._leave_the_gpus(cause)
                    break
                if isinstance(cause, RunFailed):
                    raise cause from None
                last_line = str(error).strip().splitlines()[-1]
                raise RunFailed(f"Ray cannot run {who}: {last_line}") from error
        return call in self._calls


def _near(node: str) -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(node, soft=True, _spill_on_unavailable=True)


def _learner_node(here: str, needs_gpu: bool) -> tuple[str, int]:
    """The driver's if it will do, and else the largest that will; with its cores."""
    nodes = {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}
    cores = {node: int(has.get("CPU", 0)) for node, has in nodes.items()}
    fit = [node for node in nodes if cores[node] and (nodes[node].get("GPU") or not needs_gpu)]
    node = here if here in fit or not fit else max(fit, key=cores.__getitem__)
    return node, cores[node]
