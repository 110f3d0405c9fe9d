"""How many samples a second the learner's builders turn into batches, with no training.

python -m benchmarks.building game=renju_conv
"""

import json
import sys
import tempfile
import time
from contextlib import closing

from zerodojo.actors.selfplay.worker import SelfPlayWorker
from zerodojo.learner.replay.replay import Intake, Replay
from zerodojo.learner.settings import Duration
from zerodojo.learner.stepper import Stepper
from zerodojo.learner.trainer import Trainer
from zerodojo.run.cluster.jobs import make_jobs
from zerodojo.run.config.loading import load_config
from zerodojo.run.models import load_model
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import ControlState, Store

_POSITIONS, _SECONDS, _TURNS = 5_000, 1.0, 5


def main() -> None:
    """The positions are from the shipped model's own games, at the top level."""
    config = load_config(["game=renju_conv", *sys.argv[1:], "learner.device=cpu"])
    player = load_config([f"game={config.game.name}"])
    game = config.game.make()
    with tempfile.TemporaryDirectory() as folder:
        address = StoreAddress("sqlite", f"{folder}/replay.sqlite", "building")
        job = make_jobs(config, address, Duration(None, None), 1, False).learner
        playing = make_jobs(player, address, job.duration, 1, False).worker
        trainer = Trainer(game, job)
        with closing(Store(address)) as store:
            store.put_control(ControlState(game.levels, [0.0] * (game.levels - 1) + [1.0]))
            store.put_weights(1, load_model(game, "shipped").to_bytes())
            worker = SelfPlayWorker(game, playing, store)
            algo = trainer.algo
            replay = Replay(store, job.replay, algo.dtype, algo.to_positions, Intake())
            while len(replay.sampler) < _POSITIONS:
                worker.play_round(store.signals())
                replay.follow()
    batches, counts = Stepper(job, trainer, replay.sampler, [0]), dict.fromkeys((1, 2), 0)
    for batches.builders in [*counts] * _TURNS:
        for _ in range(4):
            batches.stage(0)
        started = time.perf_counter()
        while time.perf_counter() - started < _SECONDS:
            batches.stage(0)
            counts[batches.builders] += job.learner.batch_size
    rates = {builders: round(count / _SECONDS / _TURNS) for builders, count in counts.items()}
    print(json.dumps({"samples_per_second": rates, "gain": round(rates[2] / rates[1], 2)}))


if __name__ == "__main__":
    main()
