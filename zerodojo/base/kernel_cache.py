"""Keeps compiled kernels on disk, under a digest of every source that can reach them.

Numba's own cache watches only a kernel's file, and so keeps the old code of what the kernel calls.
This builds on Numba's private classes, which is why pyproject.toml bounds its version.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache, NullCache

_IMPORT = re.compile(r"^(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)
"""Parsing every module whole would slow the start of each command."""


def cache_for(function: Callable[..., Any]) -> Any:
    """Where no folder can be written, there is none, and each process compiles for itself."""
    try:
        return _Cache(function)
    except RuntimeError:
        return NullCache()


class _Naming(CompileResultCacheImpl):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self.digest = source_digest(function.__module__)
        super().__init__(function)

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return super().get_filename_base(f"{fullname}-{self.digest}", abiflags)


class _Cache(FunctionCache):  # type: ignore[misc]
    _impl_class = _Naming

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """A NamedTuple that is passed in may bring methods from a module of its own."""
        classes = [kind.instance_class for kind in signature if hasattr(kind, "instance_class")]
        digests = [source_digest(one.__module__) for one in classes]
        return super()._index_key(signature, codegen), *digests

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Also removes the kernel's older versions. A full disk only costs the next start time."""
        name = self._impl.filename_base.partition("-")[0]
        with suppress(OSError):
            super().save_overload(signature, compiled)
            for file in Path(self.cache_path).glob(f"{name}-*.nb[ci]"):
                if self._impl.digest not in file.name:
                    file.unlink()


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
