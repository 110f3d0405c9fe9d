"""Copies a user's code and opposing models to the run's folder, so that they stay as they are."""

import os
from contextlib import suppress
from pathlib import Path

import yaml

from zerodojo.actors.play.names import own_players, split_simulations
from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin
from zerodojo.games.versions import fingerprint
from zerodojo.learner.nets.model import StoredModel
from zerodojo.run import trust
from zerodojo.run.config.schema import OWN_CODE, Config
from zerodojo.run.config.stored import code_of
from zerodojo.run.files import write_atomically
from zerodojo.run.folder import RunFolder, short_name
from zerodojo.run.models import fixed_models


def keep_copies(config: Config, run_dir: Path) -> None:
    """The config then names the copies, and has their fingerprints."""
    game, opponents = config.game.make(), config.evaluation.opponents
    callbacks = [Plugin.find("callback", name) for name in config.run.callbacks]
    config.run.callbacks = [_keep_code(code, run_dir) for code in callbacks]
    copies = {name: _keep_code(one, run_dir) for name, one in own_players(game, opponents).items()}
    for name, fixed in fixed_models(game, opponents).items():
        copies[name] = _keep_model(name, fixed.model, run_dir)
    config.evaluation.opponents = [copies.get(name, name) for name in opponents]
    for section in OWN_CODE:
        if code := config.code_in(section):
            getattr(config, section).source = _keep_code(code, run_dir)
    if code := config.game.code():
        config.game.behaviour = config.game.behaviour or fingerprint(game, code)
        copy = _keep_code(code, run_dir)
        config.game.source = config.game.source and copy
    config.reward.behaviour = config.reward.behaviour or config.reward.fingerprint(game)
    if code := config.reward.source():
        config.reward.function = _keep_code(code, run_dir)
    config.run.code = {_label(code): code.syntax for code in code_of(config)} or None


def _label(code: Plugin) -> str:
    is_one_of_many = code.kind in ("callback", "player")
    return f"{code.kind} {short_name(code.name)}" if is_one_of_many else code.kind


def _keep_code(code: Plugin, run_dir: Path) -> str:
    """Copy it to such as `game.py` or `networks/`, as the user's own. Gives the copy's name."""
    original = Path(os.path.abspath(code.path))
    stem = Path(f"{code.kind.partition('.')[0]}s", original.name.removesuffix(".py"))
    copy = code.copy_to(run_dir / ("game" if code.kind == "game" else stem))
    if not code.files or os.path.abspath(copy.path) != str(original):
        trust.remember(*trust.code_fact(code), note=str(original))
    return copy.name


def _keep_model(name: str, model: StoredModel, run_dir: Path) -> str:
    """Copy it to a folder under `players/`. Gives the copy's name."""
    source, short = split_simulations(name)[0], split_simulations(short_name(name))[0]
    copy = RunFolder(run_dir / "players" / short)
    if os.path.abspath(source) != os.path.abspath(copy.path):
        copy.path.mkdir(parents=True, exist_ok=True)
        write_atomically(copy.model, model.to_bytes())
        if model.code:
            code = _keep_code(model.code, copy.path).removeprefix(f"{copy.path}/")
            write_atomically(copy.config, yaml.safe_dump({"net": {"source": code}}).encode())
    return str(copy.path) + name.removeprefix(source)


def edited_original(copy: Plugin) -> str | None:
    """The path that it was copied from, if the code there is no longer the same."""
    original = trust.recall(*trust.code_fact(copy)) if copy.files else None
    with suppress(InputError):
        if original and Plugin.find(copy.kind, original).syntax != copy.syntax:
            return original
    return None
