"""The learner, the actors and the evaluator on Ray. Import it inside a `ray_session`."""

from typing import Any

import ray

from games.errors import RunFailed
from zerodojo.cluster.roles import EvaluatorRole, LearnerRole, SelfPlayRole
from zerodojo.cluster.team import Jobs, check_resources
from zerodojo.config.schema import Config

_WAIT_SECONDS = 0.25
_CORES_PER_LEARNER_THREAD, _MOST_LEARNER_THREADS = 3, 8


class RayTeam:
    def __init__(self, config: Config) -> None:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        cores, gpus = (int(sum(node.get(name, 0) for node in nodes)) for name in ("CPU", "GPU"))
        check_resources(config, cores, gpus, max(node.get("memory", 0) for node in nodes))
        largest = int(max(node.get("CPU", 0) for node in nodes))
        learner_on_gpu = gpus > 0 and config.learner.device != "cpu"
        automatic = 1 if learner_on_gpu else cores // _CORES_PER_LEARNER_THREAD
        self.learner_threads = config.learner.threads or max(
            1, min(automatic, largest, _MOST_LEARNER_THREADS)
        )
        self.actor_count = config.actors.count or max(1, cores - self.learner_threads)
        # Asked for an actor on every core, the learner shares theirs.
        learner_cores = min(self.learner_threads, largest, cores - self.actor_count)
        self._actor_needs: dict[str, float] = {"num_cpus": 1}
        self._learner_needs = {"num_cpus": learner_cores, "num_gpus": float(learner_on_gpu)}
        if config.inference.backend == "torch-cuda":
            share = 1 / -(-(self.actor_count + learner_on_gpu) // gpus)
            self._actor_needs["num_gpus"] = int(share * 1000) / 1000
            self._learner_needs["num_gpus"] *= self._actor_needs["num_gpus"]
        self._handles: list[Any] = []
        self._calls: dict[Any, str] = {}
        self._final_call: Any = None

    def start(self, jobs: Jobs) -> None:
        self._learner_call = self._spawn(LearnerRole, self._learner_needs).run.remote(jobs)
        self._calls[self._learner_call] = "the learner"
        for index in range(self.actor_count):
            call = self._spawn(SelfPlayRole, self._actor_needs).run.remote(jobs, index)
            self._calls[call] = f"actor {index}"
        self._evaluator = self._spawn(EvaluatorRole, {"num_cpus": 0}, jobs)
        self._calls[self._evaluator.run.remote()] = "the evaluator"

    def advance(self) -> bool:
        return self._is_pending(self._learner_call)

    def evaluate_final(self) -> bool:
        if self._final_call is None:
            self._final_call = self._evaluator.finish.remote()
            self._calls[self._final_call] = "the evaluator"
        return self._is_pending(self._final_call)

    def close(self) -> None:
        for handle in self._handles:
            ray.kill(handle)

    def _spawn(self, role: type, needs: dict[str, float], *arguments: Any) -> Any:
        """If its process dies, Ray starts another and calls `run` again; an exception is final."""
        options = {"max_restarts": -1, "max_task_retries": -1, **needs}
        handle: Any = ray.remote(role).options(**options).remote(*arguments)
        self._handles.append(handle)
        return handle

    def _is_pending(self, call: Any) -> bool:
        for done in ray.wait(list(self._calls), timeout=_WAIT_SECONDS)[0]:
            who = self._calls.pop(done)
            try:
                ray.get(done)
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", None) or error
                raise RunFailed(f"{who} failed: {type(cause).__name__}: {cause}") from error
        return call in self._calls
