"""Imports a user's code from a private copy, which is named after a digest of all its files.

So two versions of it can be loaded at once, and no cache of Python's or Numba's is ever stale.
Nor is a cache read that lay beside the code, where it could hold anything.
"""

import atexit
import builtins
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from zerodojo.base.errors import InputError
from zerodojo.base.faults import KNOWN_AS
from zerodojo.base.sources import INIT, Source, is_copy, read

_KEPT_SECONDS = 60 * 24 * 3600
_importers: dict[str, "_Importer"] = {}


def imported(digest: str, code: Source, imports: Sequence[Source]) -> ModuleType:
    """Runs the code, once for each content that it has had."""
    if digest not in _importers:
        _importers[digest] = _Importer(digest, code, imports)
        sys.meta_path.insert(0, _importers[digest])
    for copy, source in zip(_importers[digest].copies, (code, *imports), strict=True):
        KNOWN_AS[copy] = KNOWN_AS[source.path.absolute()] = source.path
    return import_module(_importers[digest].name)


class _Importer(MetaPathFinder):
    """Its code is the module `name`, and what that imports from beside it is in `name_imports`."""

    def __init__(self, digest: str, code: Source, imports: Sequence[Source]) -> None:
        self.name = f"zerodojo_plugin_{digest[:12]}"
        self._beside = f"{self.name}_imports"
        self._own = {one.path.name.removesuffix(".py") for one in imports}
        self._main = Path("code" if code.is_folder else "code.py")
        parts = {self._main: code} | {Path("imports", one.path.name): one for one in imports}
        self._root = _private_copy(digest, parts)
        self.copies = [self._root / path for path in parts]
        """Of the code, and then of each import."""
        self._originals = {
            self._root / path: one.path.absolute()
            for path, one in parts.items()
            if not is_copy(code.path) and _is_there(one)
        }

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in (self.name, self._beside):
            return None
        if name == self._beside:
            package = ModuleSpec(name, None, is_package=True)
            package.submodule_search_locations = [str(self._root / "imports")]
            return package
        if name == self.name:
            main = self._root / self._main
            spec = spec_from_file_location(name, main / INIT if main.is_dir() else main)
        else:
            spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path, self)
        return spec

    def prepare(self, module: ModuleType, file: Path) -> None:
        # Code may look for its data relative to its file.
        for copy, original in self._originals.items():
            if file.is_relative_to(copy):
                module.__file__ = str(original / file.relative_to(copy))
        if self._own:
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if level or (top := name.partition(".")[0]) not in self._own:
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{self._beside}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self._beside}.{top}"]


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, importer: _Importer) -> None:
        super().__init__(name, path)
        self._importer = importer

    def exec_module(self, module: ModuleType) -> None:
        self._importer.prepare(module, Path(self.path))
        super().exec_module(module)


def _is_there(source: Source) -> bool:
    with suppress(OSError, InputError):
        return read("module", source.path) == source
    return False


def _private_copy(digest: str, parts: dict[Path, Source]) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    with suppress(OSError):
        return _copy_in(cache / "zerodojo" / "code", digest, parts)
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(prefix="zerodojo-"), True)
    return _copy_in(Path(folder), digest, parts)


def _copy_in(folder: Path, digest: str, parts: dict[Path, Source]) -> Path:
    """Processes may race to make it. Each edit makes another, so those long unused are removed."""
    if not (root := folder / digest[:32]).exists():
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            for path, source in parts.items():
                source.write(Path(scratch, "whole", path))
            with suppress(OSError):
                Path(scratch, "whole").rename(root)
        for other in folder.iterdir():
            with suppress(OSError):
                if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    shutil.rmtree(other)
    os.utime(root)
    return root
