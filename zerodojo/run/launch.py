"""Starts and resumes runs. Everything that can be refused is refused before a file is written."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import numpy as np
import yaml

from zerodojo.actors.inference.chooser import make_backend
from zerodojo.actors.named_players import own_players
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin
from zerodojo.games.behaviour import fingerprint
from zerodojo.games.conformance import faults_of_rules, peeking_in
from zerodojo.games.peeking import refuse_peeking
from zerodojo.games.registry import OPENSPIEL, game_names
from zerodojo.games.rules.game import Rules
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.duration import Duration
from zerodojo.learner.nets.model import StoredModel
from zerodojo.run import trust
from zerodojo.run.callbacks import Callbacks, find_callbacks
from zerodojo.run.cluster.ray_start import ray_session
from zerodojo.run.cluster.team import Team, make_jobs
from zerodojo.run.config.loading import load_config, load_saved_config
from zerodojo.run.config.schema import DEFAULT_MINUTES, Config
from zerodojo.run.config.stored import (
    STARTING_POINTS,
    cluster_replay_url,
    code_of,
    places_of,
    public_config,
)
from zerodojo.run.control import report_start
from zerodojo.run.copies import settle
from zerodojo.run.driver import Driver
from zerodojo.run.files import write_atomically
from zerodojo.run.fixed_models import fixed_models, keep_model
from zerodojo.run.folder import RunFolder, RunState
from zerodojo.run.hangs.guards import guarding_calls, patience_of
from zerodojo.run.head_start import HeadStart
from zerodojo.run.models import load_model
from zerodojo.run.own_code import edited_original, keep_copy, short_name
from zerodojo.run.pool_files import restore_pool
from zerodojo.run.signals import shielding_children
from zerodojo.run.stop_request import StopRequest
from zerodojo.run.store_host import StoreHost, choose_backend
from zerodojo.run.stored_replay import check_replay_source, inherit_replay
from zerodojo.run.tracking.metrics import Row
from zerodojo.run.tracking.terminal import say
from zerodojo.run.tracking.trackers import Trackers
from zerodojo.run.watchdog import Watchdog
from zerodojo.store.store import Store

_CHECKED_GAMES, _CHECKED_COMPILED_GAMES = 4, 32
"""Compiled games are cheap, and an index out of bounds in one corrupts memory in silence."""


def plan_run(overrides: Sequence[str], head_start: HeadStart | None = None) -> Config:
    """The checked config, with a folder that is free."""
    config = plan(overrides, head_start)
    config.run.dir = str(folder_for(config, config.game.name))
    return config


def folder_for(config: Config, name: str) -> Path:
    """`run.dir`, or else a new folder with this name and the time."""
    path = Path(config.run.dir or _new_folder(name)).expanduser()
    RunFolder(path).require_unused()
    return path


def plan(overrides: Sequence[str], head_start: HeadStart | None = None) -> Config:
    config = load_config(overrides)
    game = config.game.make()
    find_callbacks(config.run.callbacks)
    fixed_models(game, config.evaluation.opponents)
    check_replay_source(config)
    if head_start and _is_own_code(config) and config.run.from_model is None:
        head_start.begin(config)  # The check compiles other kernels than the run's.
    if _is_own_code(config):
        # Rules with a fault would train without complaint, and learn nothing.
        games = _CHECKED_COMPILED_GAMES if isinstance(game, Rules) else _CHECKED_GAMES
        with guarding_calls(patience_of(config.run)):
            if faults := faults_of_rules(game, games) or peeking_in(game):
                raise InputError(f"{game.name} fails check-game: {faults[0]}")
    if config.run.from_model is not None:
        _starting_model(config)
    _try_own_network(config)
    return config


def _is_own_code(config: Config) -> bool:
    return config.game.source != OPENSPIEL and config.game.name not in game_names()


def _starting_model(config: Config) -> StoredModel:
    game, name = config.game.make(), config.run.from_model
    model = load_model(game, name, must_fit=True, any_params=True, net=config.net.source)
    return model.rescored(game)


def _try_own_network(config: Config) -> None:
    if code := config.net_code():
        # Both load torch, which no other run needs in this process.
        from zerodojo.learner.nets.build import untrained_model  # noqa: PLC0415
        from zerodojo.learner.nets.trial import try_network  # noqa: PLC0415

        try_network(game := config.game.make(), config.net, code)
        if config.inference.backend == "onnx":
            make_backend("onnx", game, untrained_model(game, config.net, code=code), np.empty(0))


def train(config: Config, head_start: HeadStart | None = None) -> Row:
    """Carry out what `plan_run` gave, and give its summary."""
    assert config.run.dir is not None
    folder = RunFolder(Path(config.run.dir))
    state = RunState(_duration(config, Counters()))
    state.replay_backend = choose_backend(config.replay, None, say)
    callbacks = Callbacks(config.run.callbacks)
    with StopRequest(folder.stop_file) as stop, ExitStack() as stack:
        (head_start := head_start or stack.enter_context(HeadStart())).begin(config)
        team = _open_team(config, stack, stop)
        stack.enter_context(folder.locked())
        folder.require_unused()
        for place in places_of(config, folder.path):
            trust.remember(*place)
        # These are measured anew, whatever was typed.
        config.game.behaviour = config.reward.behaviour = None
        return _run(config, folder, state, None, team, stop, callbacks, head_start)


def resume(path: Path, overrides: Sequence[str]) -> Row:
    """A `stop` override counts from here. With none, finish the run, or repeat its last length."""
    folder = RunFolder(path)
    folder.require_run()
    with StopRequest(folder.stop_file) as stop, folder.locked(), ExitStack() as stack:
        state = folder.read_state()
        url, has_begun = folder.read_replay_url(), bool(folder.checkpoint_files())
        config = load_saved_config(folder.config, overrides, url, has_begun)
        for key, place in places_of(config, path):
            if key not in STARTING_POINTS:
                trust.remember(key, place)
        for code in code_of(config):
            if original := edited_original(code):
                say(f"{original} has been edited; the run goes on with its own copy, {code.path}.")
        state = state or RunState(_duration(config, Counters()))
        config.run.dir = str(path)
        with guarding_calls(patience_of(config.run)):
            refuse_peeking(config.game.make())
        _try_own_network(config)
        fixed_models(config.game.make(), config.evaluation.opponents)
        checkpoint = folder.newest_checkpoint(say)
        counters = checkpoint.counters if checkpoint else Counters()
        extended = any(text.lstrip("+").startswith("stop.") for text in overrides)
        if extended or state.duration.spent(counters.steps, counters.seconds) >= 1:
            state.duration = _duration(config, counters)
        state.replay_backend = choose_backend(config.replay, state.replay_backend, say)
        if after := state.strength.pop("after", None):
            state.strength["during"] = after
        (head_start := stack.enter_context(HeadStart())).begin(config)
        callbacks, team = Callbacks(config.run.callbacks), _open_team(config, stack, stop)
        return _run(config, folder, state, checkpoint, team, stop, callbacks, head_start)


def _run(
    config: Config,
    folder: RunFolder,
    state: RunState,
    checkpoint: Checkpoint | None,
    team: Team,
    stop: StopRequest,
    callbacks: Callbacks,
    head_start: HeadStart,
) -> Row:
    assert state.replay_backend is not None
    resuming = checkpoint is not None
    if not resuming and config.run.from_model is not None:
        model = _starting_model(config)
        checkpoint, state.origin = Checkpoint.starting_from(model), {"started_from": model.info}
    settle(config, folder, state, checkpoint if resuming else None)
    _keep_own_code(config, folder)
    # The cluster's own Redis is looked up at every start, as its password may change.
    folder.write_replay_url(
        None if config.replay.url == cluster_replay_url() else config.replay.url
    )
    _write_config(config, folder)
    folder.write_state(state)
    with ExitStack() as stack:
        url = config.replay.url
        host = StoreHost(state.replay_backend, url, folder.replay, state.id_in(url), say)
        stack.callback(host.close)
        has_servers = config.shares_inference and not config.resident_device(False)
        watchdog = Watchdog(config.run, say, has_servers=has_servers)
        store = Store(
            host.address, lambda seconds, cause: watchdog.on_outage(seconds, cause, stop.made)
        )
        stack.callback(store.close)
        store.forget_last_start()
        restore_pool(store, folder, say)
        if config.run.from_replay is not None and not resuming:
            say(inherit_replay(config, store))
            _write_config(config, folder)
        if checkpoint:
            store.put_checkpoint(checkpoint.to_bytes())
            if checkpoint.counters.intake.store not in (store.identity, ""):
                say("This store does not have the run's episodes, so the replay starts empty.")
        say(
            f"{'Resuming' if resuming else 'Training'} {config.game.name} in {folder.path}:"
            f" cluster {config.cluster.kind}, actors {team.actor_count},"
            f" replay {state.replay_backend}."
        )
        report_start()
        driver = Driver(config, folder, state, store, team, watchdog, head_start.hear)
        tracker = Trackers(config, folder.path, state.run_id, say)
        stack.callback(tracker.close)
        stack.callback(team.close)
        unmeasured = "before" not in state.strength
        jobs = make_jobs(config, host.address, state.duration, team.learner_threads, unmeasured)
        team.start(jobs, store)
        driver.run(tracker, stop, callbacks)
        if not stop.made:
            head_start.finish()
    return {"run_dir": str(folder.path), **driver.summary}


def _write_config(config: Config, folder: RunFolder) -> None:
    write_atomically(folder.config, yaml.safe_dump(public_config(config), sort_keys=False).encode())


def _keep_own_code(config: Config, folder: RunFolder) -> None:
    callbacks = [Plugin.find("callback", name) for name in config.run.callbacks]
    config.run.callbacks = [keep_copy(plugin, folder.path) for plugin in callbacks]
    opponents = config.evaluation.opponents
    for name, plugin in own_players(config.game.make(), opponents).items():
        opponents[opponents.index(name)] = keep_copy(plugin, folder.path)
    for name, fixed in fixed_models(config.game.make(), opponents).items():
        opponents[opponents.index(name)] = keep_model(name, fixed, folder.path)
    if code := config.net_code():
        config.net.source = keep_copy(code, folder.path)
    game = config.game.make()
    if code := config.game.code():
        config.game.behaviour = config.game.behaviour or fingerprint(game, code)
        copy = keep_copy(code, folder.path)
        config.game.source = config.game.source and copy
    config.reward.behaviour = config.reward.behaviour or config.reward.fingerprint(game)
    if code := config.reward.source():
        config.reward.function = keep_copy(code, folder.path)
    config.run.code = {_label(code): code.syntax for code in code_of(config)} or None


def _label(code: Plugin) -> str:
    is_one_of_many = code.kind in ("callback", "player")
    return f"{code.kind} {short_name(code.name)}" if is_one_of_many else code.kind


def _open_team(config: Config, stack: ExitStack, stop: StopRequest) -> Team:
    # Ray must not load before its session has set the environment, nor torch where none is needed.
    team: Team
    if config.cluster.kind == "inline":
        from zerodojo.run.cluster.inline import InlineTeam  # noqa: PLC0415

        team = InlineTeam(config, lambda: stop.made)
    else:
        with shielding_children():
            stack.enter_context(ray_session(config.cluster))
            stop.listen()
        from zerodojo.run.cluster.ray_team import RayTeam  # noqa: PLC0415

        team = RayTeam(config)
    if stop.signalled:
        raise KeyboardInterrupt
    return team


def _duration(config: Config, start: Counters) -> Duration:
    minutes, steps = config.stop.minutes, config.stop.steps
    if minutes is None and steps is None:
        minutes = DEFAULT_MINUTES
    seconds = None if minutes is None or math.isinf(minutes) else 60 * minutes
    return Duration(steps, seconds, start.steps, start.seconds)


def _new_folder(name: str) -> Path:
    stem = f"runs/{name}-{datetime.now().astimezone():%Y%m%d-%H%M%S}"
    for suffix in ("", *(f"-{number}" for number in range(2, 100))):
        if not Path(stem + suffix).exists():
            return Path(stem + suffix)
    raise InputError(f"{stem} is taken; set run.dir")
