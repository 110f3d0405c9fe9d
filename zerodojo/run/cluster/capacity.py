"""How much of a cluster a run takes. Runs that share one split it evenly, as they come and go."""

from dataclasses import dataclass
from typing import NamedTuple

from zerodojo.base.errors import InputError
from zerodojo.learner.settings import MOST_THREADS
from zerodojo.run.config.schema import Config

_CORES_PER_LEARNER_THREAD, _CORES_FOR_A_BUILDER, _MOST_TORCH_CORES = 3, 4, 8
_SERVER_SHARE = 0.51
"""Of a GPU. Ray only counts these shares, and with over half, each server gets its own."""
SMALL_SHARE = 0.05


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

    def lack_of(self, cores: int, gpus: int) -> tuple[int, int]:
        """What a run's share of the cluster falls short of these."""
        own_gpus = self.gpus // (1 + len(self.other_runs))
        return max(0, cores - self.cores_for(0)), max(0, gpus - own_gpus)


def learner_workers(config: Config) -> int:
    """Threads that share the weights are quicker than workers that exchange gradients."""
    is_on_cards = config.learner.device == "cuda" and config.net.kind != "sparse"
    return 1 if config.net.has_kernels and not is_on_cards else config.learner.workers


def exchange_seconds(actors: int) -> float:
    """How long an actor gathers episodes. Each message has a fixed cost, which many actors feel."""
    return min(1.0, (actors - 1) / 128)


class Plan:
    """Where the settings leave the split open, each core has an actor, which rests while the
    learner needs that core. Otherwise the learner's part is fixed, and the actors take the rest.
    """

    def __init__(self, config: Config, capacity: Capacity) -> None:
        self._config, self._on_cards = config, config.backend == "torch-cuda"
        workers, count = learner_workers(config), config.actors.count
        # A GPU that the run has asked an autoscaler for is worth waiting for.
        gpus = max(capacity.gpus, config.cluster.gpus)
        self.resident = config.resident_device(gpus > workers * (workers > 1))
        """Where the actors keep their games. It is given up if a GPU cannot play them."""
        self._holds_cards = self.resident == "cuda" or (self._on_cards and config.shares_inference)
        on_gpu = gpus > 0 and config.learner.device != "cpu"
        share = capacity.cores_for(0)
        is_open = not (config.learner.threads or workers > 1)
        self.is_flexible = is_open and not count and self.resident != "cuda"
        in_threads = config.net.has_kernels and config.learner.device != "cuda"
        self._useful_cores = MOST_THREADS if in_threads else _MOST_TORCH_CORES
        if on_gpu:
            automatic = 1 + (share >= _CORES_FOR_A_BUILDER)
        elif in_threads:
            # It needs about as many cores as the actors do.
            automatic = min(count, share - count)
        else:
            automatic = share // (_CORES_PER_LEARNER_THREAD * workers)
        self.learner_threads = config.learner.threads or max(
            1, min(automatic, capacity.largest_node, self._useful_cores)
        )
        # Where the actors need every core, the learner shares theirs. Other runs free cores one
        # at a time, and not all on one node.
        most = 1 if capacity.other_runs else capacity.largest_node
        reserved = 0 if self.is_flexible else self.learner_threads * workers
        self._learner_cores = min(reserved, max(0, share - (count or 1)))
        self._slot = int(1000 / config.actors.per_gpu) / 1000
        # NCCL wants a card for each rank.
        self._rank_cards = on_gpu * workers * (workers > 1)
        self._learner_slots = self._rank_cards * config.actors.per_gpu or int(on_gpu)
        is_guest = self._holds_cards or config.shares_inference
        card = 1.0 if workers > 1 else SMALL_SHARE if is_guest else self._slot
        self.learner = Needs(min(most, self._learner_cores // workers), on_gpu * card)
        self._require_room_on_cards(gpus)
        self.cores_wanted = count and count + self._learner_cores + len(self.servers(capacity))

    def servers(self, capacity: Capacity) -> list[Needs]:
        """The inference servers. Ray puts actors on nodes with a GPU last, so they need no core."""
        wanted = self._config.inference.servers
        if self.resident:
            return []
        if not (self._config.shares_inference and self._on_cards):
            return [Needs(0)] * (wanted or 0)
        return self.card_holders(capacity, wanted)

    def card_holders(self, capacity: Capacity, wanted: int | None = None) -> list[Needs]:
        """A process for each GPU that is not a learner's: a server, or an actor with its games."""
        cards = capacity.gpus // (1 + len(capacity.other_runs)) - self._rank_cards
        if cards < 1 and capacity.other_runs:
            return [Needs(0, SMALL_SHARE)]
        return [Needs(0, _SERVER_SHARE)] * max(1, min(cards, wanted or cards))

    def actors(self, capacity: Capacity) -> list[Needs]:
        """There is always one: with no core to spare it reserves none, so the run goes on."""
        config = self._config
        if self.resident == "cuda":
            return self.card_holders(capacity, config.actors.count)
        room = capacity.cores_for(self.cores_wanted) - self._learner_cores
        slots = capacity.gpus * config.actors.per_gpu // (1 + len(capacity.other_runs))
        slots -= self._learner_slots
        if config.shares_inference:
            servers = len(self.servers(capacity))
            room, slots = max(room - servers, min(room, config.actors.count)), 0
        elif self._on_cards:
            room, slots = min(room, slots), max(1, slots)
        elif (
            config.backend != "auto" or config.net.kind == "sparse" or config.actors.device == "cpu"
        ):
            slots = 0
        return [Needs(int(room > 0), self._slot * (index < slots)) for index in range(max(1, room))]

    def most_learner_cores(self, actors: int, node_cores: int) -> int:
        """On a node with these cores. With 0 the split is fixed."""
        return self.is_flexible * max(1, min(self._useful_cores, node_cores, actors))

    def _require_room_on_cards(self, gpus: int) -> None:
        config = self._config
        if self._holds_cards:
            room, wanted = gpus - self._rank_cards, config.inference.servers or 1
            if room < wanted:
                raise InputError(
                    f"the learner leaves {room} GPUs for {wanted} inference servers;"
                    " lower inference.servers or learner.workers"
                )
        elif self._on_cards:
            room, wanted = gpus * config.actors.per_gpu - self._learner_slots, config.actors.count
            if room < (wanted or 1):
                raise InputError(
                    f"the GPUs have room for {room} actors beside the learner, not {wanted or 1};"
                    " raise actors.per_gpu, or lower actors.count or learner.workers"
                )
