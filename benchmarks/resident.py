"""The speed of self-play that stays on its device: the search alone, and beside the network alone.

python -m benchmarks.resident search GAMES...
python -m benchmarks.resident PRESET [BLOCKS WIDTH]
"""

import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np
import torch

from benchmarks.peers.zerodojo_speed import GAME, endless, full_searches
from benchmarks.presets import preset
from zerodojo.actors.inference.torch_backend import TorchBackend
from zerodojo.actors.selfplay.resident import ResidentGames
from zerodojo.actors.selfplay.worker import SelfPlayWorker
from zerodojo.actors.settings import ActorSettings
from zerodojo.base.cuda import Cuda, cuda_fault
from zerodojo.base.device import Device, Work
from zerodojo.base.timing import WorkCounters
from zerodojo.games.game import Game
from zerodojo.games.play.moves import typical_states
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.settings import Duration
from zerodojo.run.cluster.jobs import make_jobs
from zerodojo.run.config.schema import Config
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import ControlState, Store

_WARM_UP_MOVES = 25
"""Until then the games, which all began at once, are still in their openings."""


class _WithNoNetwork(ResidentGames):
    def _evaluation(self) -> Work:
        return lambda: None


def _device() -> Device:
    return Device() if cuda_fault() else Cuda()


def _rates(work: Callable[[], Any], seconds: float) -> Any:
    """Of the numbers that `work` gives."""
    started, totals = time.perf_counter(), np.array(work(), float)
    while (spent := time.perf_counter() - started) < seconds:
        totals += work()
    return np.rint(totals / spent).astype(int).tolist()


def search_alone(count: int, seconds: float) -> dict[str, Any]:
    """Whole games of Connect Four with a constant evaluator. The host takes every finished game."""
    actors, counters = ActorSettings(games=count), WorkCounters()
    games = _WithNoNetwork(
        GAME, full_searches(False), actors, GAME.max_steps, counters, 0, _device()
    )
    play, moves = endless(games, count, counters), 0
    while moves < _WARM_UP_MOVES * count:
        moves += play()[0]
    moves, simulations = _rates(play, seconds)
    return {"games": count, "moves_per_second": moves, "simulations_per_second": simulations}


def network_alone(game: Game, model: StoredModel, count: int, seconds: float) -> int:
    """Evaluations a second, on planes that are on the device, with no mask for smaller boards."""
    device = _device()
    network = TorchBackend(game, model, device.name)
    planes = torch.tensor(game.observe(typical_states(game, count, np.random.default_rng(0))))
    planes, signal = planes.to(device.name), device.zeros((1,), np.int64)

    @torch.no_grad()
    def four_batches() -> None:
        for _ in range(4):
            network.on_planes(planes, None)

    replay = device.replayed(four_batches)

    def work() -> int:
        replay()
        device.read(signal)
        return 4 * count

    work()
    return _rates(work, seconds)


def self_play(config: Config, seconds: float) -> dict[str, Any]:
    """A run's own actor at the top level, which sends its episodes to a store."""
    game = config.game.make()
    model = untrained_model(game, config.net, code=config.net_code())
    with tempfile.TemporaryDirectory() as folder:
        address = StoreAddress("sqlite", f"{folder}/replay.sqlite", "resident")
        job = make_jobs(config, address, Duration(None, None), 1, False).resident_on(_device().name)
        with closing(Store(address)) as store:
            store.put_control(ControlState(game.levels, [0.0] * (game.levels - 1) + [1.0]))
            store.put_weights(1, model.to_bytes())
            worker = SelfPlayWorker(game, job.worker, store)

            def play() -> list[float]:
                worker.play_round(store.signals())
                worker.report()
                events = (one for one in store.take_events() if one["kind"] == "actor")
                totals = sum((Counter(one["totals"]) for one in events), Counter[str]())
                return [totals[key] for key in ("searches", "leaves", "leaf_room", "games")]

            ended, count = 0.0, worker.games_at_once
            while ended < count / 8:
                ended += play()[3]
            moves, leaves, room, _ = _rates(play, seconds)
    alone = network_alone(game, model, count, seconds / 2)
    return {
        "game": game.name,
        "net": f"{config.net.blocks}x{config.net.width}",
        "games": count,
        "moves_per_second": moves,
        "evaluations_per_second": leaves,
        "wave_fill": round(leaves / room, 3),
        "network_alone": alone,
        "share_of_network_alone": round(leaves / alone, 3),
    }


if __name__ == "__main__":
    name, numbers = sys.argv[1], [*map(int, sys.argv[2:])]
    if name == "search":
        for games in numbers:
            print(json.dumps(search_alone(games, 3)), flush=True)
    else:
        net = dict(zip(("blocks", "width"), numbers, strict=False))
        print(json.dumps(self_play(preset(name, net=net), 4)))
