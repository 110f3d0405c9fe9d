"""Hydra's composition without its global state, which belongs to the user's own `@hydra.main`."""

from collections.abc import Iterator
from contextlib import contextmanager

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import IConfigRepository
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.utils import create_config_search_path
from hydra.core.default_element import ResultDefault
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException
from packaging.version import Version

from zerodojo.base.errors import InputError, one_line


class Loader(ConfigLoaderImpl):
    """Looks in `main`, and then in `presets`."""

    def __init__(self, main: str | None, presets: str | None = None) -> None:
        if not isinstance(version.getbase(), Version):
            version.setbase("1.3")
        setup_globals()
        path = create_config_search_path(main)
        if presets:
            path.prepend("zerodojo", presets, anchor="schema")
        super().__init__(path)

    def compose_file(self, name: str) -> DictConfig:
        """With its defaults, but without Hydra's own settings, which take most of the time."""
        found = create_defaults_list(self.repository, name, [], False, skip_missing=False)
        return self._compose_config_from_defaults_list(found.defaults, self.repository)

    def _load_single_config(self, default: ResultDefault, repo: IConfigRepository) -> ConfigResult:
        """Hydra would check each file against whatever the user has stored under the same name."""
        found = repo.load_config(str(default.config_path))
        assert found is not None
        return self._embed_result_config(found, default.package)


@contextmanager
def explained() -> Iterator[None]:
    """Hydra's faults become one line."""
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__ or error
        key, options = getattr(cause, "full_key", None), getattr(cause, "options", None)
        text, *rest = (str(cause).strip() or type(cause).__name__).splitlines()
        text = f"{text} {rest[0].strip()}" if text.endswith(":") and rest else text
        choices = f"; choose from {', '.join(options)}" if options else ""
        raise InputError((f"{key}: " if key else "") + text + choices) from None
    except (yaml.YAMLError, UnicodeError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{mark.name}, line {mark.line + 1}" if mark else "a config file"
        raise InputError(f"{place}: {getattr(error, 'problem', None) or one_line(error)}") from None
