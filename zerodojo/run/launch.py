"""Starts and resumes runs. Everything that can be refused is refused before a file is written."""

import math
from collections.abc import Sequence
from contextlib import ExitStack, closing
from datetime import datetime
from functools import partial
from itertools import chain, count
from pathlib import Path

import numpy as np
import yaml

from zerodojo.actors.inference.chooser import make_backend
from zerodojo.actors.search.selection import selection_of
from zerodojo.base.errors import InputError
from zerodojo.games.checks.conformance import faults_of_rules, peeking_in
from zerodojo.games.checks.peeking import refuse_peeking
from zerodojo.games.registry import OPENSPIEL, game_names
from zerodojo.games.rules.game import Rules
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.settings import Duration
from zerodojo.run import trust
from zerodojo.run.callbacks import Callbacks, find_callbacks
from zerodojo.run.checkpoints import newest_checkpoint, restore_pool
from zerodojo.run.cluster.jobs import WorkerGroup, make_jobs
from zerodojo.run.cluster.ray_start import ray_session
from zerodojo.run.config import stored
from zerodojo.run.config.loading import load_config, load_saved_config
from zerodojo.run.config.schema import DEFAULT_MINUTES, Config
from zerodojo.run.control import report_start
from zerodojo.run.driver import Driver
from zerodojo.run.files import read_config, write_atomically
from zerodojo.run.folder import RunFolder, RunState
from zerodojo.run.hangs.guards import guarding_calls, patience_of
from zerodojo.run.libraries import record_libraries
from zerodojo.run.models import fixed_models, load_model
from zerodojo.run.own_code import edited_original, keep_copies
from zerodojo.run.precompiler import Precompiler
from zerodojo.run.recorded_games import RecordServer, check_records, import_records, read_index
from zerodojo.run.signals import StopRequest, shielding_children
from zerodojo.run.store_host import choose_backend, hosted_store, shared_store
from zerodojo.run.stored_replay import check_replay_source, inherit_replay, require_whole_episodes
from zerodojo.run.tracking.metrics import Row
from zerodojo.run.tracking.terminal import say
from zerodojo.run.tracking.trackers import Trackers
from zerodojo.run.watchdog import Watchdog
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import Store

_CHECKED_GAMES, _CHECKED_COMPILED_GAMES = 4, 32
"""Compiled games are cheap, and an index out of bounds in one corrupts memory in silence."""


def plan_run(overrides: Sequence[str], precompiler: Precompiler | None = None) -> Config:
    """The checked config, with a folder that is free."""
    config = plan(overrides, precompiler)
    config.run.dir = str(folder_for(config, config.game.name))
    return config


def folder_for(config: Config, name: str) -> Path:
    """`run.dir`, or else a new folder with this name and the time."""
    stem = f"runs/{name}-{datetime.now().astimezone():%Y%m%d-%H%M%S}"
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    path = Path(config.run.dir or next(one for one in names if not Path(one).exists())).expanduser()
    RunFolder(path).require_unused()
    return path


def plan(overrides: Sequence[str], precompiler: Precompiler | None = None) -> Config:
    """The config of a new run, once all that it names has been tried."""
    config = load_config(overrides)
    game = config.game.make()
    find_callbacks(config.run.callbacks)
    check_replay_source(config)
    if config.game.source != OPENSPIEL and config.game.name not in game_names():
        if precompiler:
            precompiler.begin(config)  # The check compiles other kernels than the run's.
        # Rules with a fault would train without complaint, and learn nothing.
        games = _CHECKED_COMPILED_GAMES if isinstance(game, Rules) else _CHECKED_GAMES
        with guarding_calls(patience_of(config.run)):
            if faults := faults_of_rules(game, games) or peeking_in(game):
                raise InputError(f"{game.name} fails check-game: {faults[0]}")
    if config.run.from_model is not None:
        _starting_model(config)
    _try_code(config, True)
    check_records(config)
    return config


def _starting_model(config: Config) -> StoredModel:
    game, name = config.game.make(), config.run.from_model
    model = load_model(game, name, must_fit=True, any_params=True, net=config.net.source)
    return model.rescored(game)


def _try_code(config: Config, is_new: bool) -> None:
    """The networks of the opponents, and the user's own network, algorithm and rule."""
    fixed_models(game := config.game.make(), config.evaluation.opponents)
    if code := config.net_code():
        # It loads torch, which no other run needs in this process.
        from zerodojo.learner.nets.build import try_network, untrained_model  # noqa: PLC0415

        try_network(game, config.net, code, bool(config.algo.source))
        if config.inference.backend == "onnx":
            make_backend("onnx", game, untrained_model(game, config.net, code=code), np.empty(0))
    if code := config.code_in("search"):
        selection_of(game, config.search.with_code(code))
    if config.algo.source:
        from zerodojo.learner.own_algorithm import try_algorithm  # noqa: PLC0415

        with guarding_calls(patience_of(config.run)):
            jobs = make_jobs(config, StoreAddress("", "", ""), Duration(None, None), 1, False)
            try_algorithm(game, jobs.learner)
        if jobs.worker.whole_episodes and is_new:
            require_whole_episodes(config)


def train(config: Config, precompiler: Precompiler | None = None) -> Row:
    """Carry out what `plan_run` gave, and give its summary."""
    with _Start(Path(str(config.run.dir))) as start:
        start.open_cluster(config, state := RunState(_duration(config, Counters())), precompiler)
        start.enter_context(start.folder.locked())
        start.folder.require_unused()
        import_records(config, start.folder, lambda: start.stop.made)
        for place in stored.places_of(config, start.folder.path):
            trust.remember(*place)
        # These are measured anew, whatever was typed.
        config.game.behaviour = config.reward.behaviour = None
        return start.run(config, state, None)


def resume(path: Path, overrides: Sequence[str]) -> Row:
    """A `stop` override counts from here. With none, finish the run, or repeat its last length."""
    (folder := RunFolder(path)).require_run()
    with _Start(path) as start:
        start.enter_context(folder.locked())
        state = folder.read_state()
        config = _resumed_config(folder, overrides)
        state = state or RunState(_duration(config, Counters()))
        checkpoint = newest_checkpoint(folder)
        counters = checkpoint.counters if checkpoint else Counters()
        is_extended = any(text.lstrip("+").startswith("stop.") for text in overrides)
        if is_extended or state.duration.spent(counters.steps, counters.seconds) >= 1:
            state.duration = _duration(config, counters)
        if after := state.strength.pop("after", None):
            state.strength["during"] = after
        start.open_cluster(config, state)
        return start.run(config, state, checkpoint)


def _resumed_config(folder: RunFolder, overrides: Sequence[str]) -> Config:
    url, has_begun = folder.read_replay_url(), bool(folder.checkpoint_files())
    config = load_saved_config(folder.config, overrides, url, has_begun)
    config.run.dir = str(folder.path)
    for key, place in stored.places_of(config, folder.path):
        if key not in stored.STARTING_POINTS:
            trust.remember(key, place)
    for code in stored.code_of(config):
        if original := edited_original(code):
            say(f"{original} has been edited; the run goes on with its own copy, {code.path}.")
    with guarding_calls(patience_of(config.run)):
        refuse_peeking(config.game.make())
    _try_code(config, False)
    return config


def _duration(config: Config, start: Counters) -> Duration:
    steps = config.stop.steps
    minutes = config.stop.minutes or (math.inf if steps else DEFAULT_MINUTES)
    seconds = None if math.isinf(minutes) else 60 * minutes
    return Duration(steps, seconds, start.steps, start.seconds)


class _Start(ExitStack):
    """One start of a run. It holds all that is opened for it, until the run has ended."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.folder = RunFolder(path)
        self.stop = self.enter_context(StopRequest(self.folder.stop_file))

    def open_cluster(
        self, config: Config, state: RunState, precompiler: Precompiler | None = None
    ) -> None:
        """The last step that can refuse the run. It writes nothing."""
        self._backend = choose_backend(config.replay, state.replay_backend, say)
        self._callbacks = Callbacks(config.run.callbacks)
        self._precompiler = precompiler or self.enter_context(Precompiler())
        self._precompiler.begin(config)
        # Ray must not load before its session has set the environment, nor torch if none is needed.
        self._workers: WorkerGroup
        if config.cluster.kind == "inline":
            from zerodojo.run.cluster.inline import InlineGroup  # noqa: PLC0415

            self._workers = InlineGroup(config, lambda: self.stop.made)
        else:
            with shielding_children():
                self.enter_context(ray_session(config.cluster))
                self.stop.listen()
            from zerodojo.run.cluster.ray_group import RayGroup  # noqa: PLC0415

            self._workers = RayGroup(config)
        if self.stop.signalled:
            raise KeyboardInterrupt

    def run(self, config: Config, state: RunState, checkpoint: Checkpoint | None) -> Row:
        """Write the folder, fill the store, and train. `checkpoint` is the one to resume from."""
        folder, workers, url = self.folder, self._workers, config.replay.url
        is_new, state.replay_backend = checkpoint is None, self._backend
        index, drawn = read_index(config, folder), checkpoint.counters.recorded if checkpoint else 0
        self._claim_folder(config, state, checkpoint)
        if is_new and config.run.from_model is not None:
            model = _starting_model(config)
            checkpoint, state.origin = Checkpoint.starting_from(model), {"started_from": model.info}
        keep_copies(config, folder.path)
        # The cluster's own Redis is looked up at every start, as its password may change.
        folder.write_replay_url(None if url == stored.cluster_replay_url() else url)
        self._write_config(config)
        folder.write_state(state)
        record_libraries(folder, checkpoint.counters.steps if checkpoint else 0)

        address = self.enter_context(
            hosted_store(self._backend, url, folder.replay, state.id_in(url))
        )
        has_servers = config.shares_inference and not config.resident_device(False)
        watchdog = Watchdog(config.run, say, has_servers=has_servers)
        store = Store(address, partial(watchdog.on_outage, lambda: self.stop.made))
        self.callback(store.close)
        self._fill(store, config, checkpoint, is_new)
        say(
            f"{'Training' if is_new else 'Resuming'} {config.game.name} in {folder.path}:"
            f" cluster {config.cluster.kind}, actors {workers.actor_count}, replay {self._backend}."
        )
        report_start()

        records = None
        if index and not index.is_over(drawn):
            records = RecordServer(index, folder, store, drawn)
        hear = self._precompiler.hear
        driver = Driver(config, folder, state, store, workers, watchdog, hear, records)
        trackers = self.enter_context(closing(Trackers(config, folder.path, state.run_id, say)))
        self.callback(workers.close)
        is_unmeasured = "before" not in state.strength
        jobs = make_jobs(config, address, state.duration, workers.learner_threads, is_unmeasured)
        workers.start(jobs, store)
        driver.run(trackers, self.stop, self._callbacks)
        if not self.stop.made:
            self._precompiler.finish()
        return {"run_dir": str(folder.path), **driver.summary}

    def _claim_folder(self, config: Config, state: RunState, checkpoint: Checkpoint | None) -> None:
        """A copy takes along the shared replay, as far as its checkpoint has read."""
        original = state.run_id
        if self.folder.claim(state):
            say(f"{self.folder.path} is a copy of a run's folder, and goes on as a run of its own.")
            if config.wandb.id == read_config(self.folder.config).get("wandb", {}).get("id"):
                config.wandb.id = None
            if config.replay.url and checkpoint:
                with shared_store(config.replay.url, original) as store:
                    store.copy_to(state.run_id, checkpoint.counters.intake.cursor)

    def _fill(
        self, store: Store, config: Config, checkpoint: Checkpoint | None, is_new: bool
    ) -> None:
        store.forget_last_start()
        restore_pool(store, self.folder)
        if is_new and config.run.from_replay is not None:
            say(inherit_replay(config, store))
            self._write_config(config)
        if checkpoint:
            store.put_checkpoint(checkpoint.to_bytes())
            if checkpoint.counters.intake.store not in (store.identity, ""):
                say("This store does not have the run's episodes, so the replay starts empty.")

    def _write_config(self, config: Config) -> None:
        text = yaml.safe_dump(stored.public_config(config), sort_keys=False)
        write_atomically(self.folder.config, text.encode())
