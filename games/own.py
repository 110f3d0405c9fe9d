"""Loads a user's own game: from a Python file, or from a package's entry point."""

import atexit
import hashlib
import inspect
import re
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from zerodojo.base.errors import InputError, cause_of, shown
from zerodojo.games.game import Game

ENTRY_POINTS = "zerodojo.games"
MAX_FILE_BYTES = 2**20
_NEEDED = ("name", "players", "actions", "max_steps", "observation_shape")
_loaded: dict[tuple[bytes, str], Game] = {}


class GameFile(NamedTuple):
    """A game's file as it was read, so that a machine with no copy of it can run it."""

    path: Path
    class_name: str
    """Empty where the file has only one game."""
    code: bytes

    @classmethod
    def read(cls, name: str) -> "GameFile":
        """`name` is `FILE.py` or `FILE.py:CLASS`."""
        stem, _, class_name = name.rpartition(".py")
        path = Path(f"{stem}.py").expanduser()
        try:
            if path.stat().st_size > MAX_FILE_BYTES or not path.is_file():
                raise InputError(f"{path}: a game is a file of at most 1 MB")
            return cls(path, class_name.removeprefix(":"), path.read_bytes())
        except OSError as error:
            raise InputError(f"game {path}: {error.strerror}") from None

    def named_at(self, path: Path) -> str:
        return f"{path}:{self.class_name}".removesuffix(":")

    def load(self) -> Game:
        """Runs the file, once for each content that it has had."""
        key = self.code, self.class_name
        if key not in _loaded:
            path = self._on_disk()
            module = ModuleType(f"zerodojo_game_{hashlib.sha256(self.code).hexdigest()[:12]}")
            module.__file__, sys.modules[module.__name__] = str(path), module
            with _blaming(self.path, str(path)):
                exec(compile(self.code, path, "exec", dont_inherit=True), vars(module))
                _loaded[key] = _made(self._maker(module))
        return _loaded[key]

    def _on_disk(self) -> Path:
        """Tracebacks and Numba's cache need a real file."""
        if self.path.is_file() and self.path.read_bytes() == self.code:
            return self.path.absolute()
        folder = tempfile.mkdtemp(prefix="zerodojo-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        (path := Path(folder, self.path.name)).write_bytes(self.code)
        return path

    def _maker(self, module: ModuleType) -> Callable[[], object]:
        if self.class_name:
            if not callable(maker := getattr(module, self.class_name, None)):
                raise InputError(f"there is no class {shown(self.class_name)} in it")
            return maker
        classes = [one for one in vars(module).values() if inspect.isclass(one)]
        games = {
            one for one in classes if issubclass(one, Game) and one.__module__ == module.__name__
        }
        games -= {base for one in games for base in one.__mro__[1:]}
        if not games:
            raise InputError("it defines no subclass of zerodojo.Game")
        if len(games) > 1:
            names = ", ".join(sorted(one.__name__ for one in games))
            raise InputError(f"it has several games ({names}); name one as FILE.py:CLASS")
        return games.pop()


def names_a_file(name: str) -> bool:
    return re.search(r"\.py(:\w+)?\Z", name) is not None


def registered_names() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINTS).names)


def registered_game(name: str) -> Game:
    with _blaming(f"the entry point {name}", ""):
        game = _made(entry_points(group=ENTRY_POINTS)[name].load())
        if game.name != name:
            raise InputError(f"its game has another name, {shown(game.name)}")
    return game


def _made(maker: Callable[[], object]) -> Game:
    if missing := sorted(getattr(maker, "__abstractmethods__", ())):
        raise InputError(f"the game needs the methods {', '.join(missing)}")
    if not isinstance(game := maker(), Game):
        raise InputError(f"{type(game).__name__} is not a subclass of zerodojo.Game")
    if missing := [key for key in _NEEDED if not hasattr(game, key)]:
        raise InputError(f"the game needs the attributes {', '.join(missing)}")
    if not isinstance(game.name, str) or not re.fullmatch(r"[\w-]{1,60}", game.name, re.ASCII):
        raise InputError("the game's name must be up to 60 letters, digits, dashes and underscores")
    return game


@contextmanager
def _blaming(place: object, filename: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except SyntaxError as error:
        raise InputError(f"{place}, line {error.lineno}: {error.msg}") from None
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the user's code may raise anything
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == filename]
        raise InputError(f"{place}{''.join(lines[-1:])}: {cause_of(error)}") from None
