"""The driver: follows the team's events, steers the curriculum, and keeps the run folder."""

import time
from dataclasses import replace
from typing import Any

import psutil

from games.registry import make_game
from learner.checkpoint import Checkpoint
from learner.replay.store import Orders, Store
from learner.replay.timing import Every
from zerodojo.cluster.team import Team
from zerodojo.config.schema import Config
from zerodojo.curriculum import Curriculum
from zerodojo.run.files import write_atomically, write_json
from zerodojo.run.folder import FORMAT, RunFolder, RunState
from zerodojo.run.provenance import provenance
from zerodojo.run.stop_request import StopRequest
from zerodojo.run.store_host import StoreHost
from zerodojo.tracking.metrics import Meter, Row, append_row, strength_row
from zerodojo.tracking.report import write_report
from zerodojo.tracking.terminal import TerminalView, say
from zerodojo.tracking.wandb_tracker import WandbTracker

_REDRAW_SECONDS, _SAMPLE_SECONDS = 1.0, 60.0


class Driver:
    def __init__(
        self, config: Config, folder: RunFolder, state: RunState, store: Store, team: Team
    ) -> None:
        self._config, self._folder, self._state = config, folder, state
        self._store, self._team = store, team
        levels = make_game(config.game.name).levels
        self._curriculum = Curriculum(config.curriculum, levels, state.curriculum)
        self._provenance = provenance(config)
        self._meter = Meter()
        self._orders: Orders | None = None
        self._learner: Row = {"steps": 0, "seconds": 0.0}
        self._sample = ""
        self._facts: Row = {"status": "running"}
        self._saved: Row = {}
        self.summary: Row = {}
        self._send_orders()

    def run(self, host: StoreHost, tracker: WandbTracker, stop: StopRequest) -> None:
        """Follow a team that has been started, until it has finished or been stopped."""
        self._host, self._tracker, self._view = host, tracker, TerminalView()
        try:
            self._train(stop)
            self._send_orders(stop=True)
            while not stop.made and self._team.evaluate_final():
                self._take_events()
            self._take_events()
            self._facts["status"] = "interrupted" if stop.made else "finished"
        finally:
            self._view.close()
            if self._facts["status"] == "running":
                self._facts["status"] = "failed"
            if self._saved:
                self._write_summary()
        tracker.log_sample(self._learner["steps"], self._sample)
        tracker.log_model(self._folder.model)

    def _train(self, stop: StopRequest) -> None:
        log, redraw = Every(self._config.run.log_seconds), Every(_REDRAW_SECONDS)
        sample = Every(_SAMPLE_SECONDS)
        while self._team.advance():
            self._take_events()
            self._send_orders(stop.made)
            if redraw.due():
                self._view.show_progress(self._spent(), self._position())
            if self._meter.totals["episodes"] and log.due():
                self._log_rates()
            if self._sample and sample.due():
                self._tracker.log_sample(self._learner["steps"], self._sample)
        self._take_events()
        self._log_rates()
        self._view.show_progress(self._spent(), self._position())

    def _spent(self) -> float:
        return self._state.budget.spent(self._learner["steps"], self._learner["seconds"])

    def _position(self) -> Row:
        keys = "steps", "seconds", "episodes", "positions", "weights_version"
        position = {key: round(self._learner.get(key, 0), 1) for key in keys}
        return position | {"level": self._curriculum.state.level}

    def _send_orders(self, stop: bool = False) -> None:
        orders = self._curriculum.orders(stop)
        if orders != self._orders:
            if stop and self._spent() < 1 and not (self._orders and self._orders.stop):
                say("Saving and stopping. Press Ctrl-C again to stop at once.")
            self._store.put_orders(orders)
            self._orders = orders

    def _take_events(self) -> None:
        if self._host.server and self._host.server.revive():
            say("Redis had died, and was started again from its file.")
        for event in self._store.take_events():
            self._meter.add(event.get("totals", {}))
            getattr(self, f"_on_{event['kind']}")(event)

    def _on_learner(self, event: dict[str, Any]) -> None:
        self._learner = event["state"]
        self._facts["device"] = self._learner["device"]

    def _on_actor(self, event: dict[str, Any]) -> None:
        self._sample, self._facts["inference_backend"] = event["sample"], event["backend"]

    def _on_episodes(self, event: dict[str, Any]) -> None:
        waited = round(time.time() - psutil.Process().create_time(), 1)
        self._facts.setdefault("first_episode_seconds", waited)
        self._curriculum.count_episodes(event["count"])
        for level, solved in event["results"]:
            self._record(level, solved)

    def _on_evaluation(self, event: dict[str, Any]) -> None:
        strength = self._state.strength[event["stage"]] = event["strength"]
        self._log({"steps": event["steps"], "seconds": event["seconds"], **strength_row(strength)})
        self._view.show_strength(event["steps"], strength)
        match = strength.get(f"vs_{self._config.curriculum.baseline}")
        if match and event["stage"] == "during":
            # Losses last, so that only a match with none can leave a streak.
            for success in [1] * match["wins"] + [0.5] * match["draws"] + [0] * match["losses"]:
                self._record(event["level"], success)

    def _on_checkpoint(self, _event: dict[str, Any]) -> None:
        data = self._store.get_checkpoint()
        assert data is not None
        checkpoint = Checkpoint.from_bytes(data)
        counters, model = checkpoint.counters, checkpoint.model()
        self._folder.write_checkpoint(counters.steps, data, self._config.run.keep_checkpoints)
        model = replace(model, info=model.info | self._provenance)
        write_atomically(self._folder.model, model.to_bytes())
        self._saved = {
            "episodes": counters.intake.episodes,
            "positions": counters.intake.positions,
            "steps": counters.steps,
            "weights_version": counters.weights_version,
            "seconds": round(counters.seconds, 1),
        }
        self._write_summary()

    def _record(self, level: int, success: float) -> None:
        if self._curriculum.record(level, success):
            say(f"Promoted to level {level + 1} at step {self._learner['steps']:,}.")

    def _log_rates(self) -> None:
        row = self._position() | self._meter.take_rates()
        row["replay/positions"] = self._learner.get("replay_positions", 0)
        row["replay/megabytes"] = round(self._learner.get("replay_bytes", 0) / 2**20, 2)
        row["curriculum/exploration"] = round(self._curriculum.orders().exploration, 3)
        if (rate := self._curriculum.success_rate) is not None:
            row["curriculum/success"] = round(rate, 3)
        self._log(row)
        self._view.show_row(self._spent(), row)

    def _log(self, row: Row) -> None:
        append_row(self._folder.metrics, row)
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
            "actors": self._team.actor_count,
            "level": self._curriculum.state.level,
            **self._saved,
            **self._facts,
            "cpu_seconds": cpu,
            "strength": self._state.strength,
        }
        write_json(self._folder.summary, self.summary)
        write_report(self._folder)
