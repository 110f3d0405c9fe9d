"""For any public call: its arguments' types, limits, and the user's `trust` or `force`."""

import errno
import inspect
import os
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin

from zerodojo.base.errors import InputError, listed

Function = TypeVar("Function", bound=Callable[..., Any])
_TAKES: dict[Any, Any] = {int: Integral, float: Real, bool: object, Sequence: Iterable, Any: object}
_PARSERS = "json", "yaml", "omegaconf"
_WORDS: dict[Any, str] = {
    str: "text",
    bytes: "bytes",
    int: "a whole number",
    float: "a number",
    os.PathLike: "a path",
    Iterable: "a list",
    Sequence: "a list",
    Callable: "a function",
    NoneType: "None",
}
_given = ContextVar("given", default=frozenset[str]())


def type_checked(function: Function) -> Function:
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        for name, value in signature.bind(*arguments, **options).arguments.items():
            parameter = signature.parameters[name]
            if parameter.kind != parameter.VAR_KEYWORD:
                for one in value if parameter.kind == parameter.VAR_POSITIONAL else [value]:
                    check_type(name, one, parameter.annotation)
        with refusing_past_limits():
            result = function(*arguments, **options)
        return _each_of(result) if inspect.isgenerator(result) else result

    return cast(Function, checked)


@contextmanager
def refusing_past_limits() -> Iterator[None]:
    """Those of the file system and of Python's parsers, which any use of an input may meet."""
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENAMETOOLONG:
            raise
        raise InputError(f"a name is too long for the file system: {error.filename}") from None
    except RecursionError as error:
        frames = traceback.walk_tb(error.__traceback__)
        packages = {frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in frames}
        if packages.isdisjoint(_PARSERS):
            raise
        raise InputError("a JSON or YAML file is nested too deeply") from None
    except ValueError as error:
        if not str(error).startswith("Exceeds the limit"):
            raise
        raise InputError("a number has too many digits") from None
    except RuntimeError as error:
        if str(error) != "Could not determine home directory.":
            raise
        raise InputError("a path starts with ~NAME, but no user has that name") from None


def _each_of(results: Iterator[Any]) -> Iterator[Any]:
    with refusing_past_limits():
        yield from results


def check_type(key: str, value: object, annotation: Any) -> None:
    is_union = get_origin(annotation) in (Union, UnionType)
    choices = get_args(annotation) if is_union else (annotation,)
    kinds = [get_origin(one) or one for one in choices]
    if annotation is inspect.Parameter.empty or not all(isinstance(one, type) for one in kinds):
        return
    if not any(isinstance(value, _TAKES.get(kind, kind)) for kind in kinds):
        # A lone path stands for a list of one.
        if kinds != [Sequence] or not isinstance(value, os.PathLike):
            wanted = listed(map(_word_for, kinds), "or")
            raise InputError(f"{key} must be {wanted}, not {_kind_of(value)}")
    elif Sequence in kinds and isinstance(value, list | tuple):
        for item in value:
            check_type(f"each of {key}", item, get_args(choices[kinds.index(Sequence)])[0])


def _word_for(kind: type) -> str:
    return _WORDS.get(kind, f"a{'n' * (kind.__name__[0] in 'AEIOU')} {kind.__name__}")


def _kind_of(value: object) -> str:
    if isinstance(value, type):
        return f"the class {value.__name__}; call it to make one"
    return "None" if value is None else type(value).__name__


def is_given(name: str) -> bool:
    return name in _given.get()


def as_flags() -> list[str]:
    """For a command that carries on in another process."""
    return [f"--{name}" for name in sorted(_given.get())]


@contextmanager
def giving(*names: str) -> Iterator[None]:
    token = _given.set(_given.get().union(names))
    try:
        yield
    finally:
        _given.reset(token)


def takes_consent(function: Function) -> Function:
    """Puts the keyword arguments `trust` and `force` into effect for all that a function does."""

    @wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        with giving(*(name for name in ("trust", "force") if options.get(name))):
            result, context = function(*args, **options), copy_context()
        # A generator does its work later, and the caller's own code runs between its results.
        return _within(context.run, result) if inspect.isgenerator(result) else result

    return cast(Function, call)


def _within(run: Callable[..., Any], results: Iterator[Any]) -> Iterator[Any]:
    while (result := run(next, results, _within)) is not _within:
        yield result
