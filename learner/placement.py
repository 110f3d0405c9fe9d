"""Chooses the learner's device. Networks with kernels of their own may be faster on a CPU."""

import time
from dataclasses import replace

import numpy as np

from zerodojo.base.cuda import cuda_fault, pick_device
from zerodojo.games.game import Game
from zerodojo.games.play.moves import offer_at_random, random_moves, typical_states
from zerodojo.games.powers import to_stored
from zerodojo.learner.kernel_trainer import KernelTrainer
from zerodojo.learner.settings import LearnerJob
from zerodojo.learner.step_graph import RUNS_TO_RECORD
from zerodojo.learner.trainer import Trainer
from zerodojo.store.episodes import FULL, Episodes

_TIMED_STEPS = 8


def make_trainer(game: Game, job: LearnerJob) -> Trainer:
    is_plain_cpu = pick_device(job.learner.device).type == "cpu" and not job.builds_on_device
    in_kernels = job.net.has_kernels and is_plain_cpu and job.learner.precision != "bf16"
    return (KernelTrainer if in_kernels else Trainer)(game, job)


def placed_trainer(game: Game, job: LearnerJob) -> Trainer:
    if job.learner.device != "auto" or not job.net.has_kernels or cuda_fault():
        return make_trainer(game, job)
    if job.reproducible:
        return make_trainer(game, _on("cpu", job))
    cpu, gpu = (step_seconds(game, _on(device, job)) for device in ("cpu", "cuda"))
    trainer = make_trainer(game, _on("cuda" if gpu < cpu else "cpu", job))
    trainer.notices.append(
        f"The learner uses the {'GPU' if gpu < cpu else 'CPU'}: a step takes {cpu * 1e3:.1f} ms"
        f" on the CPU and {gpu * 1e3:.1f} ms on the GPU."
    )
    return trainer


def step_seconds(game: Game, job: LearnerJob) -> float:
    """Of a trainer that is then thrown away. Building the batch costs both devices the same."""
    trainer, count = make_trainer(game, job), job.learner.batch_size
    trainer.use_cores(job.threads)
    positions = trainer.algo.to_positions(random_episodes(game, count, np.random.default_rng(0)))
    # A batch's shapes may vary, and then a graph of one of them would flatter the GPU.
    others = trainer.algo.to_positions(random_episodes(game, count, np.random.default_rng(1)))
    weights = np.full(count, 1 / count, np.float32)
    batches = [trainer.build(one, weights) for one in (positions, others)]
    for steps in (RUNS_TO_RECORD, _TIMED_STEPS):
        started = time.perf_counter()
        for step in range(steps):
            trainer.stage_built(batches[step % 2])
            trainer.launch(0.0, 100 * job.learner.average_steps + step)
        trainer.check()
    threads = job.threads if isinstance(trainer, KernelTrainer) else 1
    return (time.perf_counter() - started) / _TIMED_STEPS / threads


def _on(device: str, job: LearnerJob) -> LearnerJob:
    return replace(job, learner=replace(job.learner, device=device))


def random_episodes(game: Game, count: int, rng: np.random.Generator) -> Episodes:
    """Each is one step from a game of random play, with a random move and value as its targets."""
    states = offer_at_random(game, typical_states(game, count, rng), rng)
    moves, stored = random_moves(game.legal(states), rng).astype(np.int32), to_stored(game, states)
    ones, values = np.ones(count, np.int32), rng.uniform(-1, 1, (count, game.players))
    return Episodes(
        ids=rng.integers(2**62, size=count),
        lengths=ones,
        levels=ones * game.levels,
        ended=np.zeros(count, bool),
        finals=stored,
        versions=np.zeros(count, np.int64),
        states=stored,
        moves=moves,
        kinds=np.full(count, FULL, np.uint8),
        rewards=np.zeros(values.shape, np.float32),
        discounts=np.ones(count, np.float32),
        values=values.astype(np.float32),
        policy_lengths=ones,
        policy_moves=moves,
        policy_weights=np.ones(count, np.float32),
    )
