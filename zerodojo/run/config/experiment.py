"""Composes the user's own config files with Hydra, and turns them into plain overrides.

Which presets a run gets depends on its game and its network, and those may be any file of code.
So Hydra first composes the user's files over presets that hold nothing but their own names. What
comes out is then loaded just as if it had been typed.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from hydra._internal.config_repository import ConfigRepository
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.hydra import Hydra
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.object_type import ObjectType
from hydra.core.override_parser.types import Override
from hydra.errors import ConfigCompositionException
from hydra.plugins.config_source import ConfigResult
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from zerodojo.base.checks import check_choice
from zerodojo.base.errors import InputError, shown
from zerodojo.base.sources import has_format, is_run
from zerodojo.games.registry import OPENSPIEL
from zerodojo.run.config.composing import Loader, explained
from zerodojo.run.config.loading import load_config
from zerodojo.run.config.overrides import as_data, as_override, flatten, parse_override
from zerodojo.run.config.presets import CONF, GROUPS, is_preset
from zerodojo.run.config.schema import Config
from zerodojo.run.config.stored import public_config, repeating

LAUNCHER = "hydra_plugins.zerodojo.Launcher"
INFO_TOPICS = "all", "config", "defaults", "defaults-tree", "plugins", "searchpath"
_BASE = "config"
_CHOSEN, _TYPED = "_chosen_", "given"
_SECTIONS = {*GROUPS, *vars(Config()), "hydra"}
_SEARCH_PATH = "hydra.searchpath"
_USUAL_FOLDERS = ".", "conf", "configs"
_HYDRAS_FOLDERS = {"hydra.run.dir": "outputs/${now:", "hydra.sweep.dir": "multirun/${now:"}


class _UsersFiles(FileConfigSource):
    """A file may start with a byte order mark, and an experiment needs no `@package` line."""

    @staticmethod
    def scheme() -> str:
        return "folder"

    def load_config(self, config_path: str) -> ConfigResult:
        found = super().load_config(config_path)
        path = Path(self.path, self._normalize_file_name(config_path))
        found.header = self._get_header_dict(path.read_text(encoding="utf-8-sig"))
        if not found.header["package"] and config_path.partition("/")[0] not in _SECTIONS:
            found.header["package"] = "_global_"
        return found


class _PresetNames(FileConfigSource):
    @staticmethod
    def scheme() -> str:
        return "zerodojo"

    def is_config(self, config_path: str) -> bool:
        return self._content(config_path) is not None or super().is_config(config_path)

    def load_config(self, config_path: str) -> ConfigResult:
        if (content := self._content(config_path)) is None:
            return super().load_config(config_path)
        header: Any = {"package": "_global_"}
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(content), header)

    @staticmethod
    def _content(config_path: str) -> Any:
        path = config_path.removesuffix(".yaml")
        group, _, name = path.partition("/")
        if path == "zerodojo":
            # A user's own `config` hides ours, and can name it so.
            return OmegaConf.load(CONF / f"{_BASE}.yaml")
        if path == "hydra/launcher/basic":
            return {"hydra": {"launcher": {"_target_": LAUNCHER, "n_jobs": 1}}}
        if group in GROUPS and name and (name == _TYPED or is_preset(group, name)):
            return {_CHOSEN: {group: name}}
        return None


class Experiment(Loader):
    """What `train` was given: overrides, and perhaps a folder of configs and a primary config."""

    def __init__(
        self,
        overrides: Sequence[str],
        config_dir: str | os.PathLike[str] | None = None,
        config_name: str | None = None,
    ) -> None:
        self.overrides = [parse_override(text) for text in overrides]
        folder = _users_folder(config_dir, config_name, self.overrides)
        self.config_name = (config_name or _BASE).removesuffix(".yaml")
        self.flags = [f"--config-dir={folder}"] * bool(folder)
        self.flags += [f"--config-name={config_name}"] * bool(config_name)
        """The options that make the same experiment in another process."""
        self._stored = folder and _stored_config(Path(folder), self.config_name)
        if self._stored:
            # Hydra would take any file in a run's folder as an order, and never sees it.
            folder, self.config_name = None, _BASE
        self._has_files = bool(folder or (config_name and not self._stored))
        for source in (_UsersFiles, _PresetNames):
            SourcesRegistry.instance().register(source)
        super().__init__(
            folder and f"{_UsersFiles.scheme()}://{folder}", f"{_PresetNames.scheme()}://{CONF}"
        )
        paths = [str(one.input_line) for one in self.overrides if one.key_or_group == _SEARCH_PATH]
        with explained():
            found = self._parse_overrides_and_create_caching_repo(self.config_name, paths)[1]
        self._files = cast(ConfigRepository, found.delegate)

    @property
    def is_sweep(self) -> bool:
        """Whether its files or overrides set `hydra.mode`."""
        return self._uses_hydra(self.overrides) and self.compose().hydra.mode == RunMode.MULTIRUN

    def plain(self, further: Sequence[str] = ()) -> list[str]:
        """The overrides of one run for `load_config`, with `further` in place of the swept ones."""
        given = [one for one in self.overrides if not (further and one.is_sweep_override())]
        given += map(parse_override, further)
        typed = [one for one in given if not self._is_for_hydra(one)]
        lines = [str(one.input_line) for one in typed]
        stored = repeating(self._stored, [x.key_or_group for x in given]) if self._stored else []
        if not self._uses_hydra(given):
            return [*stored, *lines]
        if swept := [one for one in given if one.is_sweep_override()]:
            raise InputError(f"{swept[0].key_or_group} has several values; add -m to sweep")
        composed = self.compose(given)
        values = cast(dict[str, Any], OmegaConf.to_container(composed))
        hydra = flatten({"hydra": values.pop("hydra")})
        chosen, values = values.pop(_CHOSEN, {}), flatten(values)
        names_game = any(one.key_or_group == "game" for one in typed)
        if (game := _game_in(values, chosen.get("game"))) and not names_game:
            chosen["game"] = game
        for key, usual in _HYDRAS_FOLDERS.items():
            if not hydra[key].startswith(usual):
                values.setdefault("run.dir", hydra[key])
        settings = {group: name for group, name in chosen.items() if name != _TYPED} | values
        return [*stored, *(as_override(key, value) for key, value in settings.items()), *lines]

    def compose(self, given: Sequence[Override] | None = None) -> DictConfig:
        """The user's own settings and Hydra's. Of a swept group, no file is read."""
        lines = {"hydra.job.name": "hydra.job.name=zerodojo"}
        for one in self.overrides if given is None else given:
            key = one.key_or_group
            if one.is_sweep_override():
                continue
            if self._is_for_hydra(one):
                lines[key] = str(one.input_line)
            elif key in GROUPS:
                lines[key] = f"{key}={self._name_of_preset(one)}"
        with explained():
            while True:
                try:
                    composed = super().load_configuration(
                        self.config_name, [*lines.values()], RunMode.MULTIRUN
                    )
                except ConfigCompositionException as error:
                    # A primary config need not list the groups that the user goes on to choose.
                    found = re.match(r"Could not override '([\w/]+)'\.", str(error))
                    if not found or not lines.get(found[1], "").startswith(found[1]):
                        raise
                    lines[found[1]] = f"+{lines[found[1]]}"
                else:
                    self._lines = [*lines.values()]
                    return composed

    def show_config(self, part: str, package: str | None, resolve: bool) -> None:
        """`--cfg`."""
        check_choice("--cfg", part, ("job", "hydra", "all"))
        config = self.load_configuration(self.config_name, [], RunMode.RUN)
        if package not in (None, "_global_") and OmegaConf.select(config, str(package)) is None:
            raise InputError(f"--package {shown(str(package))} is not set in the config")
        with explained():
            Hydra("zerodojo", self).show_cfg(self.config_name, [], part, package, resolve)

    def show_info(self, topic: str) -> None:
        """`--info`."""
        check_choice("--info", topic, INFO_TOPICS)
        self.load_configuration(self.config_name, [], RunMode.RUN)
        Hydra("zerodojo", self).show_info(topic, self.config_name, self._lines)

    def load_configuration(self, *_: Any, **__: Any) -> DictConfig:
        """For Hydra to show: the config as the run would save it."""
        lines = self.plain()
        config = OmegaConf.create(as_data(public_config(load_config(lines) if lines else Config())))
        with open_dict(config):
            config.hydra = self.compose().hydra
        return config

    def _uses_hydra(self, given: Sequence[Override]) -> bool:
        return self._has_files or any(map(self._is_for_hydra, given))

    def _is_for_hydra(self, override: Override) -> bool:
        """Whether it sets Hydra itself, or chooses one of the user's files."""
        key = override.key_or_group
        if key not in GROUPS:
            return override.is_hydra_override() or self._files.group_exists(key)
        if override.is_sweep_override() or override.is_delete():
            return False
        found = self._files._find_object_source(f"{key}/{override.value()}", ObjectType.CONFIG)
        return found is not None and not isinstance(found, _PresetNames)

    @staticmethod
    def _name_of_preset(override: Override) -> str:
        """The path of a user's code may hold anything, and Hydra would read it as a config's."""
        name = str(override.value())
        is_packaged = re.fullmatch(r"\w+", name) and is_preset(override.key_or_group, name)
        return name if is_packaged else _TYPED


def _users_folder(
    config_dir: str | os.PathLike[str] | None, name: str | None, overrides: Sequence[Override]
) -> str | None:
    """With no `config_dir`, a usual folder that has the primary config or a group that is named."""
    if config_dir is not None:
        if not (folder := Path(config_dir).expanduser()).is_dir():
            raise InputError(f"--config-dir {config_dir} is not a folder")
        folders = [folder]
    else:
        groups = {one.key_or_group for one in overrides if one.key_or_group.isidentifier()}
        wanted = groups - _SECTIONS
        wanted |= {f"{name.removesuffix('.yaml')}.yaml"} if name else set()
        usual = map(Path, _USUAL_FOLDERS)
        folders = [folder for folder in usual if any((folder / one).exists() for one in wanted)]
    found = folders[0].resolve() if folders else None
    return None if found in (None, CONF.resolve()) else str(found)


def _stored_config(folder: Path, name: str) -> Path | None:
    """The primary config, if it is a run's."""
    path = folder / f"{name}.yaml"
    return path if is_run(folder) or has_format(path) else None


def _game_in(values: dict[str, Any], preset: str | None) -> str | None:
    """Takes out the keys that name a game, as a saved config has them."""
    name, source = values.pop("game.name", None), values.pop("game.source", None)
    if source == OPENSPIEL:
        return f"{OPENSPIEL}:{name}"
    return source or preset or name
