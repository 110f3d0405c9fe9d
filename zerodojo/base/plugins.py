"""Loads a user's own code, such as a game or a network."""

import hashlib
import inspect
import os
import re
import shutil
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from zerodojo.base import sources
from zerodojo.base.errors import InputError, one_line, shown
from zerodojo.base.faults import KNOWN_AS, blaming
from zerodojo.base.faults import PluginError as PluginError
from zerodojo.base.importing import imported
from zerodojo.base.sources import INIT, Files, Source

Made = TypeVar("Made")


def names_code(name: str) -> bool:
    """Whether it is `FILE.py` or a folder with an `__init__.py`, with or without `:CLASS`."""
    path = _split(name)[0]
    return path.name.endswith(".py") or (bool(name) and os.path.isfile(path / INIT))


def registered_names(kind: str) -> list[str]:
    """The installed entry points of a kind: those of `game` are in the group `zerodojo.games`."""
    return sorted(entry_points(group=f"zerodojo.{kind}s").names)


def is_plugin(kind: str, name: str) -> bool:
    """Where a player is named, a run or a model's folder is a model, whatever else it holds."""
    folder = Path(os.path.expanduser(name))
    if kind == "player" and (
        os.path.lexists(folder / "model.safetensors") or sources.is_run(folder)
    ):
        return False
    return names_code(name) or name in registered_names(kind)


@dataclass(frozen=True)
class Plugin:
    """A user's code as it was read, so that a machine with no copy of it can run it."""

    kind: str
    path: Path
    """The file or the folder; for an entry point, its name."""
    member: str = ""
    """The class or function that was named after the colon, if any."""
    files: Files = field(default=(), repr=False)
    """An entry point has none."""
    imports: tuple[Source, ...] = field(default=(), repr=False)
    """The user's other modules that it needs."""
    is_stored: bool = False
    """Whether it is a run's copy, which may be for an earlier release."""

    @classmethod
    def find(cls, kind: str, name: str) -> "Plugin":
        """`name` is an entry point, `FILE.py`, `FILE.py:CLASS`, `FOLDER` or `FOLDER:CLASS`."""
        if name in registered_names(kind):
            return cls(kind, Path(name))
        if not names_code(name):
            raise InputError(
                f"the {kind} {shown(name)} is not a .py file, a folder with an {INIT}"
                " or an installed entry point"
            )
        path, member = _split(name)
        try:
            imports = sources.imported_by(source := sources.read(kind, path))
            return cls(kind, path, member, source.files, imports, sources.is_copy(path))
        except OSError as error:
            raise InputError(f"{kind} {error.filename}: {error.strerror}") from None

    @property
    def is_folder(self) -> bool:
        return bool(self.files) and "" not in dict(self.files)

    @property
    def digest(self) -> str:
        """It changes whenever the code does."""
        return self._digest(tuple)

    @property
    def syntax(self) -> str:
        """A short digest that no comment changes. An entry point's covers only its own module."""
        code = self
        with suppress(OSError, TypeError, InputError):
            if not self.files:
                file = Path(inspect.getfile(self.load()))
                code = replace(self, files=sources.read(self.kind, file).files)
        return code._digest(sources.bare)[:12]

    @property
    def name(self) -> str:
        """What `find` takes."""
        return f"{self.path}:{self.member}".removesuffix(":")

    def copy_to(self, stem: Path) -> "Plugin":
        """Write it as `stem.py`, or as the folder `stem`. An entry point stays installed."""
        if not self.files:
            return self
        path = stem if self.is_folder else stem.with_name(f"{stem.name}.py")
        imports = sources.imports_folder(path)
        if os.path.abspath(path) != os.path.abspath(self.path):
            for earlier in (path, imports):
                shutil.rmtree(earlier, ignore_errors=True)
            Source(self.path, self.files).write(path)
        for module in self.imports if not imports.exists() else ():
            module.write(imports / module.path.name)
        return replace(self, path=path, is_stored=True)

    def make(self, base: type[Made], *args: Any, params: Mapping[str, Any] | None = None) -> Made:
        """Build the one subclass of `base` that it defines, or else the member that it names."""
        found = self.split(base)
        if len(found) > 1:
            names = ", ".join(sorted(one.member for one in found))
            raise PluginError(
                f"{self._title}: it has several {self.kind}s ({names});"
                f" name one as {'FOLDER' if self.is_folder else 'FILE.py'}:CLASS"
            )
        maker, params = found[0].load(), params or {}
        with self.blaming(maker):
            if missing := sorted(getattr(maker, "__abstractmethods__", ())):
                raise InputError(f"the {self.kind} needs the methods {', '.join(missing)}")
            if cause := _refusal(maker, *args, **params):
                raise InputError(f"the {self.kind} cannot be built: {cause}")
            if not isinstance(made := maker(*args, **params), base):
                name = type(made).__name__
                raise InputError(f"{name} is not a subclass of zerodojo.{base.__name__}")
        self._check_methods(base, made)
        return made

    def split(self, base: type) -> list["Plugin"]:
        """One plugin for each subclass of `base` that it defines and does not derive from."""
        if self.member or not self.files:
            return [self]
        module = self._module()
        classes = {
            one: name
            for name, one in vars(module).items()
            if inspect.isclass(one) and one.__module__.partition(".")[0] == module.__name__
            if base in one.__mro__
        }
        parents = {parent for one in classes for parent in one.__mro__[1:]}
        if not classes:
            subject = f"its {INIT} imports" if self.is_folder else "it defines"
            raise PluginError(f"{self._title}: {subject} no subclass of zerodojo.{base.__name__}")
        return [replace(self, member=name) for one, name in classes.items() if one not in parents]

    def load(self) -> Callable[..., Any]:
        """The class or the function that it names."""
        with self.blaming():
            if self.files:
                found = getattr(self._module(), self.member, None)
            else:
                point = entry_points(group=f"zerodojo.{self.kind}s")[str(self.path)]
                found, path = point.load(), Path(inspect.getfile(import_module(point.module)))
                path = path.parent if path.name == INIT else path
                KNOWN_AS[path] = path
            if not callable(found):
                raise InputError(f"there is no class or function {shown(self.member)} in it")
        return found

    def blaming(self, definition: Any = None) -> AbstractContextManager[None]:
        return blaming(definition, self._title)

    @property
    def _title(self) -> str:
        return str(self.path) if self.files else f"the entry point {self.path}"

    def _check_methods(self, base: type, made: object) -> None:
        """Python would blame the caller for a method that takes the wrong arguments."""
        public = [name for name in vars(base) if not name.startswith("_")]
        for name in sorted(getattr(base, "__abstractmethods__", None) or public):
            if inspect.isfunction(ours := getattr(base, name)):
                parameters = list(inspect.signature(ours).parameters.values())[1:]
                needed = [one.name for one in parameters if one.default is one.empty]
                with self.blaming(theirs := getattr(made, name)):
                    if _refusal(theirs, *needed):
                        raise InputError(f"{name} must take ({', '.join(['self', *needed])})")

    def _module(self) -> ModuleType:
        with self.blaming():
            return imported(self.digest, Source(self.path, self.files), self.imports)

    def _digest(self, form: Callable[[Files], Files]) -> str:
        parts = form(self.files), [(one.path.name, form(one.files)) for one in self.imports]
        return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _refusal(function: Callable[..., Any], /, *args: Any, **params: Any) -> str | None:
    """Why it cannot be called so."""
    try:
        inspect.signature(function).bind(*args, **params)
    except TypeError as error:
        return one_line(error)
    return None


def _split(name: str) -> tuple[Path, str]:
    path = re.sub(r":\w+\Z", "", name)
    return Path(os.path.expanduser(path)), name[len(path) + 1 :]
