"""What a Ray cluster has that a run can use, and what it lacks."""

from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from zerodojo.run.tracking.terminal import say

_FIRST_ANSWER_SECONDS = 120


class UsableGpus:
    """Those that torch can use. Ray also counts Apple's, and those with too old a driver.

    Each node is asked once. One that joins later counts from when it has answered.
    """

    def __init__(self) -> None:
        self._asked: dict[str, Any] = {}
        self._faults: dict[str, str | None] = {}
        self._patience = _FIRST_ANSWER_SECONDS

    def count(self, nodes: list[dict[str, Any]]) -> int:
        cards = {node["NodeID"]: int(node["Resources"].get("GPU", 0)) for node in nodes}
        for node in cards.keys() - self._asked.keys() - self._faults.keys():
            if cards[node]:
                place = NodeAffinitySchedulingStrategy(node, soft=False)
                self._asked[node] = _ask.options(scheduling_strategy=place).remote()
        calls = list(self._asked.values())
        answered = (
            ray.wait(calls, num_returns=len(calls), timeout=self._patience)[0] if calls else []
        )
        self._patience = 0
        for node in [node for node, call in self._asked.items() if call in answered]:
            self._hear(node)
        return sum(cards.get(node, 0) for node, fault in self._faults.items() if not fault)

    def _hear(self, node: str) -> None:
        try:
            fault = ray.get(self._asked.pop(node))
        except ray.exceptions.RayError:
            fault = "the process that tried it has died"
        if fault and fault not in self._faults.values():
            say(f"A GPU is left unused, as {fault}")
        self._faults[node] = fault


# Its process ends with the call, which frees the memory that CUDA took.
@ray.remote(num_cpus=0, max_calls=1)
def _ask() -> str | None:
    from zerodojo.base.cuda import cuda_fault  # noqa: PLC0415 - the driver needs no torch

    return cuda_fault()


@ray.remote(max_retries=0)
def _find_room() -> None:
    pass


class Demand:
    """Shows an autoscaler what a run lacks, as tasks that wait for room and then do nothing.

    Unlike `request_resources`, it ends with the run however that ends. Unlike waiting actors, it
    cannot take the place of a restarting learner.
    """

    def __init__(self, **each: float) -> None:
        """`each` is what one unit reserves, as Ray's options."""
        self._task = _find_room.options(**each)
        self._waiting: list[Any] = []

    def ask_for(self, count: int) -> None:
        if self._waiting:
            self._waiting = ray.wait(self._waiting, num_returns=len(self._waiting), timeout=0)[1]
        while len(self._waiting) > max(0, count):
            ray.cancel(self._waiting.pop())
        self._waiting += [self._task.remote() for _ in range(count - len(self._waiting))]
