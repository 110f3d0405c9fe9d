"""The learner: reads episodes, trains, and sends out weights, checkpoints and its figures."""

import time

import numpy as np
import torch

from games.game import Game
from learner.alphazero import AlphaZero
from learner.checkpoint import Checkpoint, Counters
from learner.nets.model import Model
from learner.replay.limiter import RateLimiter
from learner.replay.replay import Replay
from learner.replay.store import Progress, Store
from learner.replay.timing import Every, Tally
from learner.settings import LearnerJob
from learner.trainer import Diverged, Trainer

NOMINAL_STEP_SECONDS = 0.03
"""A reproducible run tells the time by its steps, at this rate."""
_SYNC_SECONDS, _REPORT_SECONDS, _IDLE_SECONDS = 0.25, 1.0, 0.02
_FINAL_RATE_SHARE = 0.02


class Learner:
    """Starts from the store's checkpoint if it has one, and rebuilds the replay from its log."""

    def __init__(self, game: Game, job: LearnerJob, store: Store) -> None:
        torch.set_num_threads(job.threads)
        # Denormal gradients of a confident network are many times slower to multiply.
        torch.set_flush_denormal(True)
        self._game, self._job, self._store = game, job, store
        self._algo = AlphaZero(game, job.algo, job.policy_width)
        self._trainer = Trainer(game, job.net, job.learner, self._algo, job.seed)
        self.counters = counters = Counters()
        store.put_untrained(self._finite_model())
        if data := store.get_checkpoint():
            checkpoint = Checkpoint.from_bytes(data)
            self._trainer.restore(checkpoint)
            self.counters = counters = checkpoint.counters
        # After a crash the actors may hold later weights than the checkpoint knows of.
        counters.weights_version = max(counters.weights_version, store.signals().weights_version)
        self._rng = np.random.default_rng([job.seed, counters.steps])
        self._limiter = RateLimiter(job.replay, counters.allowance, counters.backlog)
        self._replay = Replay(
            store, job.replay, self._algo.dtype, self._algo.to_positions, counters.intake
        )
        self._tally = Tally()
        self._ticked: float | None = None
        self._stop_ordered = False
        self._publish = Every(job.learner.publish_seconds, self.clock)
        self._save = Every(job.learner.checkpoint_seconds)
        self._report = Every(_REPORT_SECONDS)
        self._follow()
        self._ticked = None
        self._publish_weights()
        self._save_checkpoint()

    def clock(self) -> float:
        counters = self.counters
        return counters.steps * NOMINAL_STEP_SECONDS if self._job.reproducible else counters.seconds

    @property
    def finished(self) -> bool:
        spent = self._job.budget.spent(self.counters.steps, self.counters.seconds)
        return self._stop_ordered or spent >= 1

    @property
    def can_train(self) -> bool:
        return self._replay.ready and not self._limiter.holds_learner

    def run(self) -> None:
        """Train until the budget is spent or the driver says stop."""
        sync = Every(_SYNC_SECONDS)
        while not self.finished:
            if self.can_train:
                self.train_step()
            else:
                time.sleep(_IDLE_SECONDS)
                self._tally.add(learner_waiting=_IDLE_SECONDS)
            if not self.can_train or sync.due():
                self.sync()
        self.finish()

    def train_step(self) -> None:
        job, counters, sampler = self._job, self.counters, self._replay.sampler
        share = job.budget.scheduled(counters.steps, counters.seconds, job.reproducible)
        beta = job.replay.beta + (1 - job.replay.beta) * share
        positions, numbers, importance = sampler.sample(job.learner.batch_size, beta, self._rng)
        if job.replay.augment:
            self._algo.augment(positions, self._rng)
        rate = self._learning_rate(share)
        with self._tally.cpu("training_cpu"):
            losses = self._trainer.step(positions, importance, rate, counters.steps)
        sampler.update(numbers, losses.sum(axis=0))
        self._limiter.sampled(len(positions))
        counters.steps += 1
        counters.samples += len(positions)
        policy, value, auxiliary = (losses * importance).mean(axis=1).tolist()
        self._tally.add(steps=1, samples=len(positions))
        self._tally.add(policy=policy, value=value, auxiliary=auxiliary, rate=rate)
        self._tick()
        if self._publish.due():
            self._publish_weights()

    def sync(self) -> None:
        """Exchange news with the store."""
        self._follow()
        self._tick()
        counters = self.counters
        hold = self._replay.ready and self._limiter.holds_actors
        self._store.put_progress(Progress(self._replay.cursor, hold, counters.steps, self.clock()))
        self._stop_ordered = self._store.signals().orders.stop
        if self._report.due():
            self._send_report()
        if self._save.due():
            self._save_checkpoint()

    def finish(self) -> None:
        self._follow()
        self._publish_weights()
        self._send_report()
        self._save_checkpoint()

    def _follow(self) -> None:
        intake = self.counters.intake
        before = intake.positions
        versions = self._replay.follow()
        if len(versions):
            added = intake.positions - before
            self._limiter.added(added)
            behind = (self.counters.weights_version - versions).clip(0).sum()
            self._tally.add(episodes=len(versions), positions=added, staleness=behind)
            self._ticked = self._ticked or time.monotonic()

    def _tick(self) -> None:
        """Training time starts with the first episode, so that starting up costs none."""
        if self._ticked is not None or self.can_train:
            now = time.monotonic()
            self.counters.seconds += now - (self._ticked or now)
            self._ticked = now

    def _learning_rate(self, share: float) -> float:
        settings = self._job.learner
        warmup = (self.counters.steps + 1) / (settings.warmup_steps + 1)
        decay = (1 - share) / settings.decay_share if settings.decay_share else 1.0
        return settings.learning_rate * min(1.0, warmup, max(decay, _FINAL_RATE_SHARE))

    def _finite_model(self) -> Model:
        model = Model(
            self._game.name, self._job.net, self._trainer.average_weights(), self.counters.info()
        )
        if not model.is_finite():
            raise Diverged(f"the weights at step {self.counters.steps} are not finite")
        return model

    def _publish_weights(self) -> None:
        self.counters.weights_version += 1
        self._store.put_weights(self.counters.weights_version, self._finite_model())

    def _save_checkpoint(self) -> None:
        self._finite_model()
        self.counters.allowance = self._limiter.allowance
        self.counters.backlog = self._limiter.backlog
        self._replay.save_priorities()
        self._store.put_checkpoint(self._trainer.checkpoint(self.counters).to_bytes())
        self._store.add_event("checkpoint")

    def _send_report(self) -> None:
        counters = self.counters
        state = {
            "steps": counters.steps,
            "samples": counters.samples,
            "seconds": counters.seconds,
            "episodes": counters.intake.episodes,
            "positions": counters.intake.positions,
            "weights_version": counters.weights_version,
            "replay_positions": len(self._replay.sampler),
            "replay_bytes": self._replay.stored_bytes,
            "device": self._trainer.device.type,
        }
        self._store.add_event("learner", state=state, totals=self._tally.take())
