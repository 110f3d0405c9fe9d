"""Turns a game's plain functions into kernels, under a digest of all that they can reach."""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from zerodojo.base.jit import Function, compiled_with
from zerodojo.base.templates import identity_of

_LIBRARIES = {*sys.stdlib_module_names, "numba", "numpy"}


def rule(function: Function) -> Function:
    """Marks a helper that the functions of `Rules` call, so that it is compiled with them."""
    vars(function)["is_rule"] = True
    return function


def compile_rules(game: object, functions: Iterable[str], **constants: Any) -> ModuleType:
    """A module with these of the game's functions and the constants, to specialise kernels with.

    Its name changes with their code and with any value that they read, but not with a comment.
    Nothing is compiled before a kernel needs it, so a start from the cache compiles nothing.
    """
    compiler = _Compiler(game)
    for name in functions:
        compiler.add_member(name)
    for name, value in constants.items():
        compiler.note(name)
        setattr(compiler.rules, name, compiler.frozen(value))
    digest = compiler.digest.hexdigest()[:16]
    compiler.rules.__name__ = f"rules_{digest}"
    for copy in compiler.copies:
        # The linker knows a function by its name, and the cache imports the function's module.
        copy.__qualname__, copy.__module__ = f"{copy.__name__}__{digest}", __name__
    return compiler.rules


class _Compiler:
    def __init__(self, game: object) -> None:
        self._game, self._kernels = game, dict[Any, Any]()
        self.rules, self.digest = ModuleType("rules"), hashlib.sha256()
        self.copies: list[Callable[..., Any]] = []

    def note(self, *facts: object) -> None:
        self.digest.update(repr(facts).encode())

    def add_member(self, name: str) -> None:
        """A method gets the module as its `self`, so the game's attributes are constants in it."""
        if name in vars(self.rules):
            return
        self.note(name)
        setattr(self.rules, name, member := getattr(self._game, name))
        if inspect.ismethod(member):
            rules, method = self.rules, self._kernel(member.__func__)
            for attribute in _names_in(member.__code__):
                if hasattr(self._game, attribute):
                    self.add_member(attribute)
            member = self._compiled(lambda *arguments: method(rules, *arguments), forceinline=True)
        else:
            member = self._kernel(member) if inspect.isfunction(member) else self.frozen(member)
        setattr(self.rules, name, member)

    def frozen(self, value: Any, names: Iterable[str] = ()) -> Any:
        """What compiled code sees for a value. Of a module it may use these `names`."""
        if isinstance(value, Dispatcher) and not value.__module__.startswith("zerodojo."):
            return self._kernel(value.py_func)
        if inspect.isfunction(value) and hasattr(value, "is_rule"):
            return self._kernel(value)
        if isinstance(value, ModuleType) and value.__name__.partition(".")[0] not in _LIBRARIES:
            module, names = ModuleType("module"), list(names)
            for name in names:
                if hasattr(value, name):
                    others = [other for other in names if other != name]
                    setattr(module, name, self.frozen(getattr(value, name), others))
            return module
        if isinstance(value, tuple):
            self.note(getattr(value, "_fields", len(value)))
            return getattr(value, "_make", tuple)([self.frozen(one) for one in value])
        if isinstance(value, np.ndarray):
            self.note(value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest())
        elif callable(value) and hasattr(value, "__qualname__"):
            is_ours = getattr(value, "__module__", "").startswith("zerodojo.")
            self.note(identity_of(value) if is_ours else value.__qualname__)
        else:
            self.note(type(value).__name__, value.__name__ if inspect.ismodule(value) else value)
        return value

    def _kernel(self, function: Any) -> Any:
        if function in self._kernels:
            self.note(list(self._kernels).index(function))
            return self._kernels[function]
        names, cells = [*_names_in(function.__code__)], function.__closure__ or ()
        known, closure = {"__name__": __name__}, tuple(CellType() for _ in cells)
        copy = FunctionType(function.__code__, known, None, function.__defaults__, closure)
        self._kernels[function] = self._compiled(copy)
        self.note(*_instructions(function.__code__), function.__defaults__)
        for name in names:
            if name in function.__globals__:
                known[name] = self.frozen(function.__globals__[name], names)
        for own, cell in zip(closure, cells, strict=True):
            own.cell_contents = self.frozen(cell.cell_contents, names)
        return self._kernels[function]

    def _compiled(self, function: Callable[..., Any], **options: Any) -> Any:
        self.copies.append(function)
        return compiled_with(function, cached=False, _nrt=False, **options)


def _names_in(code: CodeType) -> Iterator[str]:
    """Of globals and attributes."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _instructions(code: CodeType) -> Iterator[object]:
    yield code.co_code, code.co_names, code.co_argcount
    for constant in code.co_consts:
        yield from _instructions(constant) if isinstance(constant, CodeType) else [constant]
