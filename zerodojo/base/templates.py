"""Kernels that are written once, and compiled for each game's rules or each selection policy.

Such a template calls a global placeholder, as in `RULES.play(...)`. Numba cannot keep a closure on
disk, and CUDA takes no function as an argument, so `specialised` binds the global itself.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, cast

from numba.core.dispatcher import Dispatcher

from zerodojo.base.jit import Function, compiled_with
from zerodojo.base.kernel_cache import source_digest

_Parts = tuple[tuple[str, Any], ...]


def specialised(template: Function, **parts: Any) -> Function:
    """The kernel with modules or kernels for these globals, also in those that it calls by name."""
    return cast(Function, _specialised(template, tuple(parts.items())))


@cache
def _specialised(template: Any, parts: _Parts) -> Any:
    function, given, changes = template.py_func, dict(parts), []
    for name in function.__code__.co_names:
        found = function.__globals__.get(name)
        if name in given:
            changes.append((name, given[name]))
        elif isinstance(found, Dispatcher) and found is not template:
            own = _specialised(found, parts)
            changes += [] if own is found else [(name, own)]
    return _changed(template, tuple(changes)) if changes else template


@cache
def _changed(template: Any, changes: _Parts) -> Any:
    function = rebound(template.py_func, **dict(changes))
    return compiled_with(function, pipeline_class=template.pipeline_class, **template.targetoptions)


def rebound(function: Callable[..., Any], **changes: Any) -> Callable[..., Any]:
    """A copy with other globals. Its name tells it apart, both on disk and for the linker."""
    copy = FunctionType(function.__code__, function.__globals__ | changes)
    named = repr([(name, identity_of(part)) for name, part in changes.items()])
    digest = hashlib.sha256(f"{identity_of(function)}{named}".encode()).hexdigest()[:16]
    copy.__qualname__ = f"{function.__name__}__{digest}"
    return copy


def identity_of(part: Any) -> str:
    """It changes whenever the code of this module or kernel does."""
    if isinstance(part, ModuleType):
        return f"{part.__name__} {source_digest(part.__name__)}"
    return f"{part.__module__} {part.__qualname__} {source_digest(part.__module__)}"
