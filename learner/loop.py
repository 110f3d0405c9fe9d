"""The learner: reads episodes, trains, and sends out weights, checkpoints and its figures."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np

from zerodojo.base.timing import COMPILING, Every, WorkCounters
from zerodojo.games.game import Game
from zerodojo.games.registry import for_another_thread
from zerodojo.games.versions import RulesRecord
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.kernel_trainer import KernelTrainer
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.placement import placed_trainer
from zerodojo.learner.replay.limiter import RateLimiter
from zerodojo.learner.replay.recorded import INDEX, RecordFeed
from zerodojo.learner.replay.replay import Replay
from zerodojo.learner.settings import MOST_BUILDERS, LearnerJob
from zerodojo.learner.stepper import Stepper
from zerodojo.learner.threads import StepThreads
from zerodojo.learner.trainer import Diverged, Trainer
from zerodojo.store.store import Progress, Store

NOMINAL_STEP_SECONDS = 0.03
"""A reproducible run tells the time by its steps, at this rate."""
_SYNC_SECONDS, _REPORT_SECONDS, _IDLE_SECONDS = 0.25, 1.0, 0.02
_FINAL_RATE_SHARE = 0.02
_PUBLISHING_SHARE = 0.02
"""A large table goes out less often, so that it takes at most this much of the learner's time."""
_VALIDATION_SECONDS, _VALIDATION_SHARE = 5.0, 0.05
_HALF_WIDTH_SHARE = 1 / 3
"""At most this much of a run is at half width, so that even a short one trains `net.width`."""
_STEPS_A_THREAD = 100
"""A thread past the second joins after so many more steps, as stale gradients hurt early on."""
_MOST_ROLLBACKS, _CLEAN_STEPS = 2, 1_000
"""A third fault stops the run, unless this many steps past the last one have gone well."""


class Learner:
    """Starts from the store's checkpoint if it has one, and rebuilds the replay from its log.

    The calling thread does the chores between its steps. Further threads only take steps.
    """

    def __init__(
        self, game: Game, job: LearnerJob, store: Store, trainer: Trainer | None = None
    ) -> None:
        self._game, self._job, self._store = game, job, store
        self._trainer = trainer or placed_trainer(game, job)
        self._algo = self._trainer.algo
        self.counters = counters = Counters()
        store.put_model("untrained", self._finite_model().to_bytes())
        if data := store.get_checkpoint():
            checkpoint = Checkpoint.from_bytes(data)
            self._trainer.restore(checkpoint)
            self.counters = counters = checkpoint.counters
        if not counters.steps:
            store.put_model("first", self._finite_model().to_bytes())
        self._first_step = counters.steps
        self._announce_return()
        # After a crash the actors may hold later weights than the checkpoint knows of.
        counters.weights_version = max(counters.weights_version, store.signals().weights_version)
        self._limiter = RateLimiter(
            job.replay, job.learner.batch_size, counters.allowance, counters.backlog
        )
        if inherited := store.get_inherited() * (not counters.intake.cursor):
            # Another run's episodes are trained on, but are not counted as this one's.
            counters.intake.store, counters.intake.cursor = store.identity, inherited
        self._replay = Replay(
            store, job.replay, self._algo.dtype, self._algo.to_positions, counters.intake
        )
        self._records: RecordFeed | None = None
        if store.get_records([INDEX])[0]:
            reading = self._algo.to_positions, self._replay
            self._records = RecordFeed(store, *reading, counters, job.seed)
        self._sampler = self._records or self._replay.sampler
        self._stepper = Stepper(job, self._trainer, self._sampler, [job.seed, counters.steps])
        self._has_threads = isinstance(self._trainer, KernelTrainer)
        self.threads = StepThreads(
            self._new_stepper, lambda own: self.can_train and self._step(own)
        )
        self._lock, self._under_way, self._cores = threading.Lock(), 0, 0
        self._use_cores(job.threads)
        self._work = WorkCounters()
        self._ticked: float | None = None
        self._stop_ordered = False
        self._rollbacks = self._faulty_step = 0
        self._publish = Every(job.learner.publish_seconds, self.clock)
        self._save = Every(job.learner.checkpoint_seconds)
        self._report = Every(_REPORT_SECONDS)
        self._follow()
        if inherited:
            self._limiter.added(len(self._replay.sampler))
        self._ticked = None
        self._validation, self._validated_step = Every(_VALIDATION_SECONDS), -1
        self._validate()
        self._publish_weights()
        self._save_checkpoint()

    @property
    def device(self) -> str:
        return self._trainer.device.type

    def clock(self) -> float:
        counters = self.counters
        return counters.steps * NOMINAL_STEP_SECONDS if self._job.reproducible else counters.seconds

    @property
    def finished(self) -> bool:
        spent = self._job.duration.spent(self.counters.steps, self.counters.seconds)
        return self._stop_ordered or spent >= 1

    @property
    def _is_on_records(self) -> bool:
        return self._records is not None and self._records.is_active

    @property
    def can_train(self) -> bool:
        if self._records and self._records.is_active:
            return self._records.ready
        return self._replay.ready and not self._limiter.holds_learner(self.device == "cpu")

    @property
    def _most_threads(self) -> int:
        return 2 + self.counters.steps // _STEPS_A_THREAD if self._has_threads else MOST_BUILDERS

    def run(self) -> None:
        """Train until the duration is over or the driver says stop."""
        sync = Every(_SYNC_SECONDS)
        with self.reading_ahead():
            while not self.finished:
                if self.can_train:
                    self.train_step()
                    self._follow()
                else:
                    time.sleep(_IDLE_SECONDS)
                    with self._lock:
                        self._work.add(learner_waiting=_IDLE_SECONDS)
                if not self.can_train or sync.due():
                    self.sync()
                if self.finished:
                    self.check_weights()
        self.finish()

    def reading_ahead(self) -> AbstractContextManager[None]:
        return self._replay.reading_ahead(
            self._trainer.algorithm_for(for_another_thread(self._game)).to_positions
        )

    def check_weights(self) -> None:
        """The last step's fault shows in no later loss. A rollback leaves more steps to take."""
        with self._rolling_back():
            self._collect()
            self._finite_checkpoint()

    def train_step(self) -> None:
        """One on this thread. The others go on by themselves for as long as they may."""
        with self._rolling_back():
            self._widen_in_time()
            self.threads.count = min(self._cores, self._most_threads) * self._has_threads
            self.threads.start()
            self._step(self._stepper)
            self._tick()
            if self._publish.due():
                self._publish_weights()

    def _step(self, stepper: Stepper) -> bool:
        """False if other threads are already at the last steps."""
        job, counters = self._job, self.counters
        with self._lock:
            steps = counters.steps + self._under_way
            if job.duration.spent(steps, 0) >= 1:
                return False
            self._under_way += 1
            self._limiter.sampled(0 if self._is_on_records else job.learner.batch_size)
        clock = time.thread_time if self._has_threads else time.process_time
        started, share = clock(), job.duration.scheduled(steps, counters.seconds, job.reproducible)
        totals = stepper.step(self._learning_rate(steps, share), steps, share)
        with self._lock:
            self._work.add(**totals, training_cpu=clock() - started)
            self._under_way -= 1
            counters.steps += 1
            counters.samples += job.learner.batch_size
        return True

    def _new_stepper(self, index: int) -> Stepper:
        assert isinstance(self._trainer, KernelTrainer)
        trainer = self._trainer.for_thread(for_another_thread(self._game))
        seed = [self._job.seed, self.counters.steps, index]
        return Stepper(self._job, trainer, self._sampler, seed)

    def _collect(self) -> None:
        """Wait for every step, and raise its faults."""
        for work in self.threads.stop():
            work.result()
        self._work.add(**self._stepper.collect())

    def _widen_in_time(self) -> None:
        job, steps = self._job, self.counters.steps
        share = job.duration.scheduled(steps, self.counters.seconds, job.reproducible)
        is_time = steps >= job.learner.half_width_steps or share >= _HALF_WIDTH_SHARE
        if self._trainer.is_narrow and is_time:
            self._collect()
            self._trainer.widen()
            grown = f"At step {steps:,} the network grew to its full width."
            self._store.add_event("notice", text=grown)

    @contextmanager
    def _rolling_back(self) -> Iterator[None]:
        """On a number that is not finite, go back to the last checkpoint's weights."""
        try:
            yield
        except Diverged as error:
            self.threads.stop()
            self._under_way = 0
            steps = self.counters.steps
            recent = steps < self._faulty_step + _CLEAN_STEPS
            self._rollbacks, self._faulty_step = self._rollbacks * recent + 1, steps
            if self._rollbacks > _MOST_ROLLBACKS:
                raise Diverged(
                    f"{error} at step {steps:,}, even after {_MOST_ROLLBACKS} rollbacks; lower"
                    " learner.learning_rate, or check the game's observations"
                ) from None
            checkpoint = Checkpoint.from_bytes(self._saved)
            self._trainer.restore(checkpoint)
            self._stepper.in_flight.clear()
            self.counters.steps = checkpoint.counters.steps
            self._announce_return()
            back = f"going back to the checkpoint of step {self.counters.steps:,}"
            self._store.add_event("notice", text=f"At step {steps:,} {error}; {back}.")

    def _announce_return(self) -> None:
        """Whatever was logged past this step is void."""
        self._store.add_event("restored", steps=self.counters.steps, seconds=self.counters.seconds)

    def sync(self) -> None:
        """Exchange news with the store."""
        self._follow()
        self._tick()
        counters = self.counters
        control, limiter = self._store.signals().control, self._limiter
        self._stop_ordered, is_ready = control.stop, self._replay.ready
        limiter.most_cores = min(control.learner_cores, self._most_threads)
        # A GPU needs a core to feed it at all times.
        taken = is_ready * max(limiter.cores, self.device == "cuda" and limiter.most_cores > 0)
        drawn = None
        if self._records and self._records.is_active:
            taken, drawn = limiter.most_cores, self._records.drawn
        self._use_cores(max(1, taken) if limiter.most_cores else self._job.threads)
        hold, steps = is_ready and limiter.holds_actors, counters.steps
        progress = Progress(self._replay.cursor, hold, steps, self.clock(), taken, drawn)
        self._store.put_progress(progress)
        if self._validation.due():
            self._validate()
        if self._report.due():
            self._send_report()
            self._trainer.idle()
        if self._save.due():
            with self._rolling_back():
                self._collect()
                self._save_checkpoint()

    def finish(self) -> None:
        self._follow()
        self.check_weights()
        self._validate()
        self._publish_weights()
        self._send_report()
        self._save_checkpoint()

    def _use_cores(self, cores: int) -> None:
        if cores != self._cores:
            self._cores, spare = cores, self._trainer.use_cores(cores)
            chosen = self._job.learner.builders
            self._stepper.builders = spare if chosen is None else chosen

    def _validate(self) -> None:
        """Send the mean losses on the recorded games that are held out."""
        steps, size, started = self.counters.steps, self._job.learner.batch_size, time.monotonic()
        held = self._records.held_out if self._records else None
        if held is not None and steps != self._validated_step:
            parts = (held[first : first + size] for first in range(0, len(held), size))
            means = np.hstack([*map(self._trainer.validate, parts)]).mean(axis=1)
            if np.isfinite(means).all():
                losses = dict(zip(self._algo.loss_names, means.tolist(), strict=True))
                self._store.add_event("validation", **self.counters.info(), losses=losses)
            least = (time.monotonic() - started) / _VALIDATION_SHARE
            self._validation, self._validated_step = Every(max(_VALIDATION_SECONDS, least)), steps
        if self._records and not self._records.is_active:
            self._records.held_out = None  # Self-play has begun, and has all the time.

    def _follow(self) -> None:
        if self._records:
            self._records.follow()
        intake = self.counters.intake
        before = intake.positions
        versions = self._replay.follow()
        if len(versions):
            added = intake.positions - before
            behind = (self.counters.weights_version - versions).clip(0).sum()
            with self._lock:
                self._limiter.added(added)
                self._work.add(episodes=len(versions), positions=added, staleness=behind)
            self._ticked = self._ticked or COMPILING.clock()

    def _tick(self) -> None:
        """Training time starts with the first episode, and leaves out compiling."""
        if self._ticked is not None or self.can_train:
            now = COMPILING.clock()
            self.counters.seconds += now - (self._ticked or now)
            self._ticked = now

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        self._tick()
        yield
        self._ticked = self._ticked and COMPILING.clock()

    def _learning_rate(self, steps: int, share: float) -> float:
        settings = self._job.learner
        warmup = (steps - self._first_step + 1) / (settings.warmup_steps + 1)
        decay = (1 - share) / settings.decay_share if settings.decay_share else 1.0
        return settings.learning_rate * min(1.0, warmup, max(decay, _FINAL_RATE_SHARE))

    def _finite_model(self) -> StoredModel:
        self._trainer.check()
        net, weights = self._trainer.net_settings, self._trainer.average_weights()
        model = StoredModel(
            self._game.name, net, weights, self.counters.info(), RulesRecord.of(self._game)
        )
        if not model.is_finite():
            raise Diverged("the weights are not finite")
        return model

    def _finite_checkpoint(self) -> Checkpoint:
        self._trainer.check()
        checkpoint = self._trainer.checkpoint(self.counters)
        if not checkpoint.is_finite():
            raise Diverged("the weights are not finite")
        return checkpoint

    def _publish_weights(self) -> None:
        started, model = time.thread_time(), self._finite_model()
        model.info["published_at"] = time.time()
        self.counters.weights_version += 1
        self._store.put_weights(self.counters.weights_version, model.to_bytes())
        if not self._job.reproducible:
            least = (time.thread_time() - started) / _PUBLISHING_SHARE
            self._publish.seconds = max(self._job.learner.publish_seconds, least)

    def _save_checkpoint(self) -> None:
        self.counters.allowance = self._limiter.allowance
        self.counters.backlog = self._limiter.backlog
        self._saved = self._finite_checkpoint().to_bytes()
        self._replay.save_priorities()
        self._store.put_checkpoint(self._saved)
        self._store.add_event("checkpoint")

    def _send_report(self) -> None:
        while self._trainer.notices:
            self._store.add_event("notice", text=self._trainer.notices.pop(0))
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
            "device": self.device,
            "cores": self._cores,
            "recorded": self._records.drawn if self._records else 0,
        }
        with self._lock:
            totals = self._work.take()
        self._store.add_event("learner", state=state, totals=totals)
