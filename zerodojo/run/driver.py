"""The driver: follows the workers' events, steers the curriculum, and keeps the run folder."""

import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from zerodojo.actors.arena.ratings import rating_figures
from zerodojo.actors.arena.strength import overall
from zerodojo.base.errors import RunFailed
from zerodojo.base.timing import Every
from zerodojo.run.callbacks import Callbacks
from zerodojo.run.checkpoints import provenance, save_checkpoint, save_pool
from zerodojo.run.cluster.jobs import WorkerGroup
from zerodojo.run.config.schema import Config
from zerodojo.run.curriculum import Curriculum
from zerodojo.run.files import write_atomically, write_json
from zerodojo.run.folder import FORMAT, RunFolder, RunState, short_name
from zerodojo.run.hangs.guards import guarding_driver, patience_of
from zerodojo.run.libraries import libraries_of
from zerodojo.run.recorded_games import RecordServer
from zerodojo.run.signals import StopRequest
from zerodojo.run.tracking.curves import Curves
from zerodojo.run.tracking.metrics import (
    PROGRESS_KEYS,
    LiveStatus,
    Meter,
    Row,
    append_rollback,
    append_row,
    rating_row,
    strength_row,
)
from zerodojo.run.tracking.report import write_report
from zerodojo.run.tracking.terminal import TerminalView, say
from zerodojo.run.tracking.trackers import Trackers
from zerodojo.run.watchdog import Watchdog
from zerodojo.store.backend import StoreError
from zerodojo.store.store import ControlState, Store

_REDRAW_SECONDS, _STORE_CHECK_SECONDS, _SAMPLE_SECONDS = 1.0, 2.0, 60.0
_LIVE_SECONDS = 2.0
_OBJECTIVE = "objective"


class Driver:
    def __init__(
        self,
        config: Config,
        folder: RunFolder,
        state: RunState,
        store: Store,
        workers: WorkerGroup,
        watchdog: Watchdog,
        on_compiling: Callable[[str, int], None] = lambda who, kernels: None,
        records: RecordServer | None = None,
    ) -> None:
        self._config, self._folder, self._state = config, folder, state
        self._store, self._workers, self._watchdog = store, workers, watchdog
        self._hear_compiling, self._records = on_compiling, records
        self._validation: Row = {}
        game = config.game.make()
        plan, breeds = config.curriculum, config.curriculum.breeds(game)
        self._top_level = plan.top_level or game.levels
        self._has_levels = self._top_level > 1 or breeds
        self._is_rated = game.players > 1 and config.evaluation.pool > 0
        self._curriculum = Curriculum(plan, game.levels, state.curriculum, config.algo, breeds)
        self._provenance = provenance(config) | state.origin | {"libraries": libraries_of(folder)}
        self._weights_delay, self._notices = 0.0, set[str]()
        self._meter = Meter()
        self._control: ControlState | None = None
        self._learner: Row = {"steps": 0, "seconds": 0.0}
        self._sample, self._has_trained, self._passed_at_once = "", False, 0
        self._logged_step = Curves.of(folder).last_step
        self._live = LiveStatus(folder.live)
        self._facts: Row = {"status": "running"}
        self._saved: Row = {}
        self.summary: Row = {}
        self._publish_control()
        self._live.forget()

    def run(self, tracker: Trackers, stop: StopRequest, callbacks: Callbacks) -> None:
        """Follow the workers, once started, until they have finished or been stopped."""
        self._tracker, self._callbacks = tracker, callbacks
        self._view = TerminalView(self._has_levels, self._config.replay.min_positions)
        callbacks.attach(self._folder.path, self._write_row)
        try:
            patience = patience_of(self._config.run)
            with guarding_driver(patience, self._fail_for_good, self._folder.path):
                self._train(stop)
                self._conclude(stop)
        except BaseException as error:
            self._record_failure(error)
            raise
        finally:
            self._view.close()
        self._facts["status"] = "interrupted" if stop.made else "finished"
        if (name := self._config.run.objective) and _OBJECTIVE not in self._facts:
            say(f"run.objective names {name}, which is not among the run's metrics.")
        self._write_summary()
        tracker.log_sample(self._learner["steps"], self._sample)
        tracker.log_model(self._folder.model)

    def _conclude(self, stop: StopRequest) -> None:
        self._publish_control(stop=True)
        self._callbacks.raise_fault()
        if self._records and (left := self._records.unfinished(self._learner.get("recorded", 0))):
            say(left)
        # A call that hangs must not pass unnoticed only because the time is up.
        while not stop.made and self._watchdog.hears_of_stuck_call:
            time.sleep(_REDRAW_SECONDS)
            self._take_events()
        if not (stop.made or self._callbacks.stopped_by):
            if not self._learner["steps"]:
                raise RunFailed(
                    "the run ended before its first training step, with"
                    f" {self._learner.get('positions', 0):,} positions played and"
                    f" replay.min_positions at {self._config.replay.min_positions:,};"
                    " resume it for longer"
                )
            self._watchdog.require_no_stall()
        self._watchdog.mark("trained")
        self._has_trained = True
        self._write_live("evaluating")
        while not stop.made and self._workers.evaluate_final():
            self._take_events()
            self._watchdog.check("the final evaluation has not ended")
        self._take_events()
        self._callbacks.raise_fault()

    def _fail_for_good(self, error: RunFailed) -> None:
        """From another thread, as the driver's own is stuck. The process ends after this."""
        self._record_failure(error)
        self._view.close()
        self._tracker.close()

    def _record_failure(self, error: BaseException) -> None:
        """Keep what can be kept. What went wrong may well go wrong again here."""
        self._callbacks = Callbacks([])  # One of them may be what hangs.
        if isinstance(error, RunFailed) and not isinstance(error, StoreError):
            with suppress(RunFailed, OSError):
                self._store.put_control(self._curriculum.control_state(stop=True))
                self._workers.salvage()
                self._take_events()
        self._facts |= {"status": "failed", "error": str(error) or type(error).__name__}
        with suppress(OSError):
            if notes := getattr(error, "__notes__", None):
                write_atomically(self._folder.error_log, "\n".join(notes).encode(errors="replace"))
                say(f"The traceback is in {self._folder.error_log}")
            if self._saved:
                self._write_summary()

    def _train(self, stop: StopRequest) -> None:
        log, redraw = Every(self._config.run.log_seconds), Every(_REDRAW_SECONDS)
        sample, store_check = Every(_SAMPLE_SECONDS), Every(_STORE_CHECK_SECONDS)
        live = Every(_LIVE_SECONDS)
        while self._workers.advance():
            self._take_events()
            self._publish_control(self._is_stopping(stop))
            self._watchdog.check()
            if self._records:
                self._records.serve()
            if store_check.due():
                self._store.check()
            if redraw.due():
                self._view.show_progress(self._progress(), self._position())
            if live.due():
                self._write_live("training")
            if (self._meter.totals["episodes"] or self._meter.totals["steps"]) and log.due():
                self._log_rates()
            if self._sample and sample.due():
                self._tracker.log_sample(self._learner["steps"], self._sample)
        self._take_events()
        self._log_rates()
        self._view.show_progress(self._progress(), self._position())

    def _is_stopping(self, stop: StopRequest) -> bool:
        stopping = stop.made or self._callbacks.want_stop
        if stopping and self._spent() < 1 and not (self._control and self._control.stop):
            if stop.made:
                say("Saving and stopping. Press Ctrl-C again to stop at once.")
            elif name := self._callbacks.stopped_by:
                self._facts["stopped_by"] = name
                say(f"Saving and stopping, as the callback {name} asks.")
        return stopping

    def _write_live(self, stage: str) -> None:
        facts = {"stage": stage, "progress": self._progress(), **self._position()}
        health = [self._watchdog.health(index) for index in range(self._workers.actor_count)]
        self._live.write(facts | {"wandb_url": self._tracker.wandb_url}, health)

    def _spent(self) -> float:
        return self._state.duration.spent(self._learner["steps"], self._learner["seconds"])

    def _progress(self) -> float | None:
        return None if self._state.duration.is_endless else round(min(1.0, self._spent()), 4)

    def _position(self) -> Row:
        position = {key: round(self._learner.get(key, 0), 1) for key in PROGRESS_KEYS}
        return position | {"level": self._curriculum.state.level}

    def _publish_control(self, stop: bool = False) -> None:
        control = self._workers.direct(self._curriculum.control_state(stop), self._meter.totals)
        if control != self._control:
            self._store.put_control(control)
            self._control = control

    def _take_events(self) -> None:
        is_saved, failures = False, []
        for event in self._store.take_events():
            self._meter.add(event.get("totals", {}))
            if event["kind"] == "failure":
                failures.append(event)
            elif event["kind"] != "checkpoint":
                self._hear(event)
            # The store has only the newest. Behind a slow callback, the rest would pile up.
            elif not is_saved:
                is_saved = True
                self._save_checkpoint()
        # It is raised last, so that a checkpoint behind it is saved.
        if failures:
            error = RunFailed(failures[0]["text"])
            error.__notes__ = failures[0]["notes"]
            raise error

    def _hear(self, event: Row) -> None:
        match event["kind"]:
            case "learner":
                self._on_learner(event)
            case "actor" | "server":
                self._on_self_play(event)
            case "episodes":
                self._on_episodes(event)
            case "evaluation":
                self._on_evaluation(event)
            case "validation":
                losses = event["losses"].items()
                self._validation = {f"validation/{name}": round(x, 5) for name, x in losses}
                place = {"steps": event["steps"], "seconds": event["training_seconds"]}
                self._log(place | self._validation)
            case "restored":
                self._on_restored(event["steps"], event["seconds"])
            case "evaluating":
                say(event["text"])
                if self._has_trained:
                    self._watchdog.mark(event["moves"])
            case "compiling":
                self._watchdog.hear_compiling()
                self._hear_compiling(event["who"], event["kernels"])
            case "stuck":
                self._watchdog.hear_stuck_call(event["seconds"])
            case "peer_lost":
                self._watchdog.hear_peer_lost(event["rank"], event["text"])
            case "notice":
                say(event["text"])

    def _on_learner(self, event: Row) -> None:
        self._learner = event["state"]
        self._facts["device"] = self._learner["device"]
        self._watchdog.hear_learner((self._learner["steps"], self._learner["episodes"]))
        if event["totals"].get("steps"):
            self._watchdog.hear_steps()
            if passed := self._passed_at_once:
                self._passed_at_once = 0
                say(f"The first weights pass level {passed}, so training starts at {passed + 1}.")

    def _on_restored(self, steps: int, seconds: float) -> None:
        if steps < self._logged_step:
            append_rollback(self._folder.metrics, steps, seconds)
            self._logged_step = steps
        self._learner = self._learner | {"steps": steps, "seconds": seconds}

    def _on_self_play(self, event: Row) -> None:
        """The report of an actor or of an inference server."""
        if event["kind"] == "server":
            self._watchdog.hear_server()
        else:
            self._sample = event["sample"] or self._sample
            self._watchdog.hear_actor(event["index"])
            self._live.hear_actor(event)
        if event["backend"] != "server":
            self._weights_delay = max(self._weights_delay, event["weights_delay"])
            if event["weights_version"]:
                self._facts["inference_backend"] = event["backend"]
        for text in event["notices"]:
            # Many actors notice the same.
            if text not in self._notices:
                self._notices.add(text)
                say(text)

    def _on_episodes(self, event: Row) -> None:
        waited = round(time.time() - psutil.Process().create_time(), 1)
        self._facts.setdefault("first_episode_seconds", waited)
        self._curriculum.count_episodes(event["count"])
        for level, solved in event["results"]:
            self._record(level, solved)

    def _on_evaluation(self, event: Row) -> None:
        strength = self._state.strength[event["stage"]] = event["strength"]
        row = {"steps": event["steps"], "seconds": event["seconds"], **strength_row(strength)}
        if rating := event["rating"]:
            self._state.rating = rating
            save_pool(self._store, self._folder, self._provenance)
        elif self._is_rated and event["stage"] == "before":
            row |= rating_row(rating_figures(0.0, 0.0))
        if self._config.run.objective is None and (figure := overall(strength)) is not None:
            row[_OBJECTIVE] = figure
        self._log(row | rating_row(rating))
        self._view.show_strength(event["steps"], strength, rating)
        match = strength.get(f"vs_{short_name(self._config.curriculum.baseline)}")
        if match and event["stage"] == "during":
            # Losses last, so that only a match with none can leave a streak.
            for success in [1] * match["wins"] + [0.5] * match["draws"] + [0] * match["losses"]:
                self._record(event["level"], success, event["steps"])

    def _save_checkpoint(self) -> None:
        path, counters = save_checkpoint(
            self._store, self._folder, self._config.run, self._provenance
        )
        self._saved = {
            "episodes": counters.intake.episodes,
            "positions": counters.intake.positions,
            "steps": counters.steps,
            "weights_version": counters.weights_version,
            "seconds": round(counters.seconds, 1),
        }
        self._write_summary()
        self._callbacks.on_checkpoint(path, self._saved)

    def _record(self, level: int, success: float, steps: int = 0) -> None:
        if self._curriculum.record(level, success):
            if steps := max(steps, self._learner["steps"]):
                say(f"Promoted to level {level + 1} at step {steps:,}.")
            else:
                self._passed_at_once = level

    def _log_rates(self) -> None:
        row = self._position() | self._meter.take_rates()
        row["replay/positions"] = self._learner.get("replay_positions", 0)
        row["replay/megabytes"] = round(self._learner.get("replay_bytes", 0) / 2**20, 2)
        row["actors/wanted"] = self._workers.actor_count
        row["actors/alive"] = self._watchdog.live_actors
        if cores := self._learner.get("cores"):
            row["learner/cores"] = cores
        row["weights/delay_seconds"], self._weights_delay = round(self._weights_delay, 3), 0.0
        control = self._curriculum.control_state()
        exploration = control.epsilon if self._config.algo.kind == "dqn" else control.exploration
        row["curriculum/exploration"] = round(exploration, 3)
        if (rate := self._curriculum.success_rate) is not None:
            row["curriculum/success"] = round(rate, 3)
        if self._records:
            passes = self._learner.get("recorded", 0) / self._records.index.positions
            row["records/passes"] = round(passes, 3)
        self._log(row)
        self._view.show_row(self._progress(), row | self._validation)

    def _log(self, row: Row) -> None:
        self._write_row(row)
        self._callbacks.on_metrics(row)

    def _write_row(self, row: Row) -> None:
        if (name := self._config.run.objective or _OBJECTIVE) in row:
            row = row | {_OBJECTIVE: row[name]}
            self._facts[_OBJECTIVE] = row[name]
        append_row(self._folder.metrics, row)
        self._logged_step = max(self._logged_step, row["steps"])
        self._tracker.log(row)

    def _write_summary(self) -> None:
        self._state.curriculum = self._curriculum.state
        self._folder.write_state(self._state)
        cpu = {
            name.removesuffix("_cpu"): round(seconds, 1)
            for name, seconds in self._meter.totals.items()
            if name.endswith("_cpu")
        }
        self.summary = {
            "format": FORMAT,
            "game": self._config.game.name,
            "cluster": self._config.cluster.kind,
            "replay_backend": self._state.replay_backend,
            "actors": self._workers.actor_count,
            "level": self._curriculum.state.level,
            "top_level": self._top_level,
            **self._saved,
            **self._facts,
            "cpu_seconds": cpu,
            "strength": self._state.strength,
            **({"rating": self._state.rating} if self._state.rating else {}),
        }
        write_json(self._folder.summary, self.summary)
        write_report(self._folder)
