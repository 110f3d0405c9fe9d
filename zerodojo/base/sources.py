"""Reads a user's code: a file or a folder, and the modules beside it that it imports."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from zerodojo.base.errors import InputError

MAX_FILE_MB, MAX_FOLDER_MB, MAX_FOLDER_FILES = 1, 16, 1_000
INIT = "__init__.py"
_FOLDERS_OF_COPIES = "algorithms", "callbacks", "networks", "players", "rewards", "selections"
_UNREADABLE = SyntaxError, ValueError, RecursionError, MemoryError
Files = tuple[tuple[str, bytes], ...]
"""Each file's path within a folder, and its content. A lone file has the empty path."""


class Source(NamedTuple):
    path: Path
    files: Files

    @property
    def is_folder(self) -> bool:
        return "" not in dict(self.files)

    def write(self, path: Path) -> None:
        for name, content in self.files:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(content)


def is_run(folder: Path) -> bool:
    """Whether zerodojo, and not a person, wrote its `config.yaml`."""
    marks = folder / ".lock", folder / "state.json", folder / "model.safetensors"
    config = folder / "config.yaml"
    return os.path.isfile(config) and (any(map(os.path.isfile, marks)) or has_format(config))


def has_format(config: Path) -> bool:
    with suppress(OSError), config.open("rb") as file:
        return bool(re.search(rb"^(\xef\xbb\xbf)?format: *\d", file.read(2**20), re.MULTILINE))
    return False


def is_copy(path: Path) -> bool:
    """Whether it is a run's copy of some code."""
    folder = path.absolute().parent
    return is_run(folder.parent if folder.name in _FOLDERS_OF_COPIES else folder)


def imports_folder(path: Path) -> Path:
    """Where a copy keeps the modules that lay beside the original."""
    return path.absolute().with_name(f"{path.absolute().name.removesuffix('.py')}.imports")


def read(kind: str, path: Path) -> Source:
    if not path.is_dir():
        if path.stat().st_size > MAX_FILE_MB * 2**20 or not path.is_file():
            raise InputError(f"{path}: a {kind} is a file of at most {MAX_FILE_MB} MB")
        return Source(path, (("", path.read_bytes()),))
    files: list[tuple[str, bytes]] = []
    size, is_package = 0, (path / INIT).is_file()
    for file in (file for file in _files_in(path) if is_package or file.suffix == ".py"):
        size += file.stat().st_size
        if size > MAX_FOLDER_MB * 2**20 or len(files) == MAX_FOLDER_FILES:
            raise InputError(
                f"{path}: a {kind} is a folder of at most {MAX_FOLDER_MB} MB"
                f" and {MAX_FOLDER_FILES:,} files"
            )
        files.append((file.relative_to(path).as_posix(), file.read_bytes()))
    return Source(path, tuple(files))


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        is_a_run = (path / "config.yaml").is_file() and (path / ".lock").is_file()
        if not (path.name.startswith((".", "__pycache__")) or is_a_run):
            yield from _files_in(path) if path.is_dir() else [path] * path.is_file()


def imported_by(source: Source) -> tuple[Source, ...]:
    """The user's own modules that it imports, however indirectly."""
    found, waiting = dict[str, Source | None](), [source]
    while waiting:
        for content in _python_in(waiting.pop().files):
            for name in _imported_names(content) - found.keys():
                path = _own_module(name, source.path)
                found[name] = module = read("module", path) if path else None
                waiting += [module] if module else []
    return tuple(module for _, module in sorted(found.items()) if module and module.files)


def _own_module(name: str, importer: Path) -> Path | None:
    """It lies beside the code or in the working folder, and hides no library."""
    if (kept := imports_folder(importer)).is_dir():
        return _module_in(kept, name)
    if name in sys.modules:
        return None
    is_original = not is_copy(importer)
    beside = _module_in(importer.absolute().parent, name) if is_original else None
    if not (path := beside or _module_in(Path(), name)) or not (spec := find_spec(name)):
        return path
    places = [spec.origin] if spec.origin else spec.submodule_search_locations or []
    is_same = all(Path(one).resolve().is_relative_to(path.resolve()) for one in places)
    return path if is_same and is_original else None


def _module_in(folder: Path, name: str) -> Path | None:
    package, file = folder / name, folder / f"{name}.py"
    if file.is_file() and not (package / INIT).is_file():
        return file
    return package if package.is_dir() else None


def _python_in(files: Files) -> list[bytes]:
    return [content for name, content in files if not name or name.endswith(".py")]


@lru_cache(MAX_FOLDER_FILES)
def _imported_names(content: bytes) -> frozenset[str]:
    names = list[str]()
    with suppress(*_UNREADABLE):
        for node in ast.walk(ast.parse(content)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return frozenset(name.partition(".")[0] for name in names)


def bare(files: Files) -> Files:
    """Without the comments, the docstrings and the layout of the Python among them."""
    python = _python_in(files)
    return tuple((name, _bare(data) if data in python else data) for name, data in files)


@lru_cache(MAX_FOLDER_FILES)
def _bare(content: bytes) -> bytes:
    with suppress(*_UNREADABLE):
        for node in ast.walk(tree := ast.parse(content)):
            if isinstance(body := getattr(node, "body", None), list):
                body[:] = [one for one in body if not _is_remark(one)]
        return ast.unparse(tree).encode()
    return content


def _is_remark(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
