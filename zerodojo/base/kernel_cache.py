"""Keeps compiled kernels on disk, under a digest of every source that can reach them.

Numba's own cache watches only a kernel's file, and so keeps the old code of what the kernel calls.
It also numbers its files with no lock, so two processes that save together can mix kernels up.
This builds on Numba's private classes, which is why pyproject.toml bounds its version.
"""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property
from importlib.util import resolve_name
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import IndexDataCacheFile
from numba.core.registry import cpu_target
from numba.core.serialize import dumps

from zerodojo.base.simd import TILE
from zerodojo.base.timing import COMPILING

FOLDER_BYTES = 100 * 2**20
"""Each edit of a game adds kernels. Beyond this size, a folder loses those unused for longest."""
_PATIENCE_SECONDS = 90
"""A process that holds a lock for longer may have been suspended, and is not waited for."""
_SUFFIXES = "nbi", "1.nbc"
_SWITCHES = (
    "BOUNDSCHECK",
    "DEBUGINFO_DEFAULT",
    "LOOP_VECTORIZE",
    "OPT",
    "SLP_VECTORIZE",
    "USING_SVML",
)
_IMPORT = re.compile(r"^(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)
"""Parsing every module whole would slow the start of each command."""


class KernelCache:
    """Each signature has its own files and lock, so processes can compile side by side.

    With no digest, or no folder that can be written, it keeps nothing.
    """

    def __init__(self, function: Callable[..., Any], digest: str | None, form: Any) -> None:
        self._function, self._digest, self._form = function, digest, form
        self._name = f"{function.__module__.rpartition('.')[2]}.{function.__name__.strip('<>')}"

    @cached_property
    def _format(self) -> Any:
        with suppress(RuntimeError):
            return self._form(self._function) if self._digest else None
        return None

    @property
    def cache_path(self) -> Path | None:
        return Path(self._format.locator.get_cache_path()) if self._format else None

    @contextmanager
    def claimed(self, arguments: tuple[Any, ...]) -> Iterator[None]:
        """Waits for a process that is compiling the same.

        Callers are locked before their callees, so no two wait for each other. The system frees
        the lock of a process that dies.
        """
        stem = self._format and self._stem(arguments)
        if stem and os.path.exists(f"{stem}.1.nbc"):
            yield
            return
        from filelock import FileLock  # noqa: PLC0415 - a warm start needs none

        with COMPILING.counted(), ExitStack() as stack:
            with suppress(OSError, NotImplementedError):
                if stem:
                    stack.enter_context(FileLock(f"{stem}.lock", _PATIENCE_SECONDS))
            yield

    def load_overload(self, arguments: tuple[Any, ...], context: Any) -> Any:
        context.refresh()
        stem = self._format and self._stem(arguments)
        if not (stem and (saved := _load(stem, arguments))):
            return None
        with suppress(OSError):
            for suffix in _SUFFIXES:
                os.utime(f"{stem}.{suffix}")
        return self._format.rebuild(context, saved)

    def save_overload(self, arguments: tuple[Any, ...], compiled: Any) -> None:
        """Also removes the kernel's older versions. A full disk only costs the next start time."""
        if self._format and self._format.check_cachable(compiled):
            with suppress(OSError):
                self._format.locator.ensure_cache_path()
                _trim((stem := self._stem(arguments)).parent)
                _files(stem).save(arguments, self._format.reduce(compiled))
                for file in stem.parent.glob(f"{self._name}-*"):
                    if f"-{self._digest}-" not in file.name:
                        file.unlink(missing_ok=True)

    def _stem(self, arguments: tuple[Any, ...]) -> Path:
        assert self.cache_path is not None
        cells = [dumps(cell.cell_contents) for cell in self._function.__closure__ or ()]
        machine = cpu_target.target_context.codegen().magic_tuple(), TILE, _compiler()
        facts = self._form.__name__, self._format.filename_base, cells, machine, _named(arguments)
        key = hashlib.sha256(repr(facts).encode()).hexdigest()[:24]
        return self.cache_path / f"{self._name}-{self._digest}-{key}"


def _compiler() -> tuple[object, ...]:
    """Numba follows the installed NumPy, and a variable such as NUMBA_BOUNDSCHECK."""
    versions = [library.__version__ for library in (numba, llvmlite, np)]
    return versions, [getattr(numba.config, name) for name in _SWITCHES]


def _load(stem: Path, arguments: tuple[Any, ...]) -> Any:
    try:
        return _files(stem).load(arguments)
    except (EOFError, UnpicklingError):
        # Numba does not flush its files, so a power cut can leave them short.
        for suffix in _SUFFIXES:
            with suppress(OSError):
                os.unlink(f"{stem}.{suffix}")
        return None


def _files(stem: Path) -> Any:
    return IndexDataCacheFile(stem.parent, stem.name, source_stamp=None)


def _named(kind: Any) -> Any:
    """A NamedTuple that is passed in may bring methods from a module of its own."""
    if not isinstance(kind, tuple | numba.types.BaseTuple):
        return str(kind)
    own = getattr(kind, "instance_class", None)
    return own and (own.__qualname__, source_digest(own.__module__)), [*map(_named, kind)]


@cache
def _trim(folder: Path) -> None:
    """Once in a process."""
    room, files = FOLDER_BYTES, {}
    for file in folder.iterdir():
        if file.suffix in (".nbi", ".nbc", ".lock"):
            with suppress(FileNotFoundError):
                files[file] = file.stat()
    for file in sorted(files, key=lambda one: -max(files[one].st_mtime, files[one].st_atime)):
        if (room := room - files[file].st_size) < 0:
            file.unlink(missing_ok=True)


@cache
def source_digest(module: str) -> str:
    """Of a module and all that it imports, however indirectly, from its package or from ours."""
    reached, waiting = set(), {module}
    while waiting:
        reached.add(name := waiting.pop())
        waiting |= _read(name)[1] - reached
    return hashlib.sha256(b"".join(_read(name)[0] for name in sorted(reached))).hexdigest()[:16]


@cache
def _read(name: str) -> tuple[bytes, set[str]]:
    """A loaded module's source, and which of those modules it imports at its top level."""
    module = sys.modules.get(name)
    file = getattr(module, "__file__", None) or ""
    if not (module and file.endswith(".py")):
        return b"", set()
    source, imported = Path(file).read_bytes(), set()
    for origin, names in _IMPORT.findall(source.decode(errors="replace")):
        base = resolve_name(origin, module.__package__)
        imported |= {base, *(f"{base}.{one}".lstrip(".") for one in re.findall(r"[\w.]+", names))}
    ours = "zerodojo", name.partition(".")[0]
    return source, {one for one in imported if one.partition(".")[0] in ours}
