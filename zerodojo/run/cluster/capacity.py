"""How much of a cluster a run takes. Runs that share one split it evenly, as they come and go."""

from dataclasses import dataclass
from typing import NamedTuple

from zerodojo.base.errors import InputError
from zerodojo.run.config.schema import Config

_CORES_PER_LEARNER_THREAD, _MOST_LEARNER_THREADS = 3, 8


class Needs(NamedTuple):
    """What one process reserves."""

    cpus: float
    gpus: float = 0.0


@dataclass(frozen=True)
class Capacity:
    cores: int
    gpus: int
    largest_node: int
    """Its cores."""
    other_runs: tuple[int, ...] = ()
    """The cores that each asked for; 0 for one that takes its share."""

    def cores_for(self, wanted: int) -> int:
        """The cores of a run that asked for this many, or for its share with 0."""
        even = self.cores // (1 + len(self.other_runs))
        modest = [cores for cores in self.other_runs if 0 < cores <= even]
        share = (self.cores - sum(modest)) // (1 + len(self.other_runs) - len(modest))
        return min(wanted, share) if wanted else share


class Plan:
    """The learner's part is fixed at the start; the actors take whatever else there is."""

    def __init__(self, config: Config, capacity: Capacity) -> None:
        self._config = config
        workers, count = config.learner.workers, config.actors.count
        on_gpu = capacity.gpus > 0 and config.learner.device != "cpu"
        share = capacity.cores_for(0)
        # The table network's kernels run on one thread.
        is_serial = on_gpu or config.net.kind == "sparse"
        automatic = 1 if is_serial else share // (_CORES_PER_LEARNER_THREAD * workers)
        self.learner_threads = config.learner.threads or max(
            1, min(automatic, capacity.largest_node, _MOST_LEARNER_THREADS)
        )
        # Where the actors need every core, the learner shares theirs. Other runs free cores one
        # at a time, and not all on one node.
        most = 1 if capacity.other_runs else capacity.largest_node
        self._learner_cores = min(self.learner_threads * workers, max(0, share - (count or 1)))
        cores = min(most, self._learner_cores // workers)
        self._slot = int(1000 / config.actors.per_gpu) / 1000
        # NCCL wants a card for each rank.
        self._learner_slots = on_gpu * (workers * config.actors.per_gpu if workers > 1 else 1)
        self.learner = Needs(cores, on_gpu * (1.0 if workers > 1 else self._slot))
        self.cores_wanted = count + self._learner_cores if count else 0
        slots = capacity.gpus * config.actors.per_gpu - self._learner_slots
        if config.inference.backend == "torch-cuda" and slots < (count or 1):
            raise InputError(
                f"the GPUs have room for {slots} actors beside the learner, not {count or 1};"
                " raise actors.per_gpu, or lower actors.count or learner.workers"
            )

    def actors(self, capacity: Capacity) -> list[Needs]:
        """There is always one: with no core to spare it reserves none, so the run goes on."""
        config = self._config
        room = capacity.cores_for(self.cores_wanted) - self._learner_cores
        slots = capacity.gpus * config.actors.per_gpu // (1 + len(capacity.other_runs))
        slots -= self._learner_slots
        if config.inference.backend == "torch-cuda":
            room, slots = min(room, slots), max(1, slots)
        elif config.inference.backend != "auto" or config.net.kind == "sparse":
            slots = 0
        return [Needs(int(room > 0), self._slot * (index < slots)) for index in range(max(1, room))]
