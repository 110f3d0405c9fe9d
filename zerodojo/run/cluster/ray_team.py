"""The learner, the actors and the evaluator on Ray. Import it inside a `ray_session`."""

import secrets
from typing import Any, NamedTuple

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from zerodojo.base.errors import RunFailed
from zerodojo.base.timing import Every
from zerodojo.run.cluster.capacity import Capacity, Needs, Plan
from zerodojo.run.cluster.gpus import UsableGpus
from zerodojo.run.cluster.roles import EvaluatorRole, LearnerRole, SelfPlayRole
from zerodojo.run.cluster.team import Jobs, check_resources
from zerodojo.run.config.schema import Config
from zerodojo.run.tracking.terminal import say
from zerodojo.store.store import Store

_WAIT_SECONDS, _RESIZE_SECONDS, _SALVAGE_SECONDS = 0.25, 2.0, 20.0
_NAMESPACE = "zerodojo-runs"


class _Member(NamedTuple):
    needs: Needs
    handle: Any
    call: Any


class RayTeam:
    def __init__(self, config: Config) -> None:
        self._name, self._gpus = "", UsableGpus()
        capacity = self._capacity()
        memory = max(node["Resources"].get("memory", 0) for node in ray.nodes())
        check_resources(config, capacity.cores, capacity.gpus, memory)
        self._plan = Plan(config, capacity)
        self.learner_threads = self._plan.learner_threads
        self.actor_count = len(self._plan.actors(capacity))
        self._handles: list[Any] = []
        self._pool: list[_Member] = []
        self._calls: dict[Any, str] = {}
        self._final_call: Any = None
        self._resize = Every(_RESIZE_SECONDS)

    def start(self, jobs: Jobs, store: Store) -> None:
        self._jobs = jobs
        # Workers come and go, but the driver's node lasts as long as the run.
        node = ray.get_runtime_context().get_node_id()
        here = NodeAffinitySchedulingStrategy(node, soft=True, _spill_on_unavailable=True)
        # With several workers, this actor only starts them, and they do the reserving.
        needs = self._plan.learner if jobs.learner.learner.workers == 1 else Needs(0)
        learner = self._spawn(LearnerRole, needs, scheduling_strategy=here)
        self._learner_call = learner.run.remote(jobs, self._plan.learner)
        self._calls[self._learner_call] = "the learner"
        # The name tells other runs of this one, and Ray withdraws it when this one ends or dies.
        self._name = f"{secrets.token_hex(6)}:{self._plan.cores_wanted}"
        naming = {"name": self._name, "namespace": _NAMESPACE, "scheduling_strategy": here}
        self._evaluator = self._spawn(EvaluatorRole, Needs(0), **naming)
        self._calls[self._evaluator.run.remote(jobs)] = "the evaluator"
        self._handles = [learner, self._evaluator]
        self._fit_pool()

    def advance(self) -> bool:
        if self._resize.due():
            self._fit_pool()
        return self._is_pending(self._learner_call)

    def evaluate_final(self) -> bool:
        if self._final_call is None:
            self._final_call = self._evaluator.finish.remote(self._jobs)
            self._calls[self._final_call] = "the evaluator"
        return self._is_pending(self._final_call)

    def salvage(self) -> None:
        ray.wait([self._learner_call], timeout=_SALVAGE_SECONDS)

    def close(self) -> None:
        for handle in (*self._handles, *(member.handle for member in self._pool)):
            ray.kill(handle)

    def _capacity(self) -> Capacity:
        nodes = [node for node in ray.nodes() if node["Alive"]]
        cores = [int(node["Resources"].get("CPU", 0)) for node in nodes]
        actors: Any = ray.util.list_named_actors(all_namespaces=True)
        names = {actor["name"] for actor in actors if actor["namespace"] == _NAMESPACE}
        others = tuple(int(name.rpartition(":")[2]) for name in names - {self._name})
        return Capacity(sum(cores), self._gpus.count(nodes), max(cores, default=0), others)

    def _fit_pool(self) -> None:
        wanted = self._plan.actors(self._capacity())
        if len(wanted) != self.actor_count:
            self.actor_count = len(wanted)
            say(f"The cluster has changed: the actor pool is now {len(wanted)}.")
        while [member.needs for member in self._pool] != wanted[: len(self._pool)]:
            member = self._pool.pop()
            self._calls.pop(member.call, None)
            ray.kill(member.handle)
        for index in range(len(self._pool), len(wanted)):
            handle = self._spawn(SelfPlayRole, wanted[index])
            call = handle.run.remote(self._jobs, index, wanted[index].gpus > 0)
            self._pool.append(_Member(wanted[index], handle, call))
            self._calls[call] = f"actor {index}"

    def _spawn(self, role: type, needs: Needs, **options: Any) -> Any:
        """If its process dies, Ray starts another and calls `run` again; an exception is final."""
        options |= {"num_cpus": needs.cpus, "num_gpus": needs.gpus}
        return ray.remote(role).options(max_restarts=-1, max_task_retries=-1, **options).remote()

    def _is_pending(self, call: Any) -> bool:
        for done in ray.wait(list(self._calls), timeout=_WAIT_SECONDS)[0]:
            who = self._calls.pop(done)
            try:
                ray.get(done)
            except ray.exceptions.RayError as error:
                if isinstance(cause := getattr(error, "cause", None), RunFailed):
                    raise cause from None
                last_line = str(error).strip().splitlines()[-1]
                raise RunFailed(f"Ray cannot run {who}: {last_line}") from error
        return call in self._calls
