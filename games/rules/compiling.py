"""Turns a game's plain functions into kernels, under a digest of all that they can reach."""

import dis
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import cached_property
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core.dispatcher import Dispatcher

from zerodojo.base.jit import Function, compiled_with, identity_of
from zerodojo.base.kernel_cache import source_digest
from zerodojo.games.game import Game
from zerodojo.games.rules.faults import RulesError, definition_of, explain
from zerodojo.games.rules.lowering import CompilationUnit, Pipeline, lines_of
from zerodojo.games.rules.signatures import SIGNATURES

_LIBRARIES = {*sys.stdlib_module_names, "numba", "numpy"}
_ATTRIBUTES = {"LOAD_ATTR", "LOAD_METHOD"}


def rule(function: Function) -> Function:
    """Marks a helper that the functions of `Rules` call, so that it is compiled with them."""
    vars(getattr(function, "__func__", function))["is_rule"] = True
    return function


def compile_rules(game: Game, is_checked: bool, **constants: Any) -> ModuleType:
    """A module with the game's functions and the constants, to specialise kernels with.

    Its name changes with their code and with any value that they read, but not with a comment.
    Nothing is compiled before a kernel needs it, so a start from the cache compiles nothing.
    """
    compiler = _Compiler(game, CompilationUnit(is_checked))
    compiler.note(source_digest(__name__), is_checked)
    for name, value in constants.items():
        compiler.note(name)
        setattr(compiler.rules, name, compiler.frozen(value))
    for name in SIGNATURES:
        compiler.add_member(name)
    digest = compiler.digest.hexdigest()[:16]
    compiler.rules.__name__ = f"rules_{digest}"
    for number, kernel in enumerate(compiler.kernels):
        # The linker knows a function by its name, and the cache imports the function's module.
        for one in (kernel, kernel.py_func):
            one.__qualname__, one.__module__ = f"{one.__name__}_{number}__{digest}", __name__
    vars(compiler.rules)["__unit__"] = compiler.unit
    return compiler.rules


class _Compiler:
    def __init__(self, game: Game, unit: CompilationUnit) -> None:
        self._game, self._copies, self.unit = game, dict[Any, Any](), unit
        self.rules, self.digest = ModuleType("rules"), hashlib.sha256()
        self.kernels: list[Any] = []

    def note(self, *facts: object) -> None:
        self.digest.update(repr(facts).encode())

    def add_member(self, name: str) -> None:
        """A method gets the module as its `self`, so the game's attributes are constants in it."""
        if name in vars(self.rules):
            return
        self.note(name)
        setattr(self.rules, name, member := getattr(self._game, name))
        if inspect.ismethod(member):
            kernel = self._kernel(member.__func__)
            for attribute in _names_in(member.__code__, _ATTRIBUTES):
                if not _is_inherited(type(self._game), attribute) and hasattr(
                    self._game, attribute
                ):
                    self.add_member(attribute)
            setattr(self.rules, name, self._bound(kernel))
        else:
            kernel = self._kernel(member) if inspect.isfunction(member) else self.frozen(member)
            setattr(self.rules, name, kernel)
        if name in SIGNATURES and getattr(kernel, "py_func", None) in self.unit.functions:
            self.unit.entries.add(kernel.py_func)
            _explain_faults(name, kernel)

    def frozen(self, value: Any, names: Iterable[str] = ()) -> Any:
        """What compiled code sees for a value. Of a module or a class it may use these `names`."""
        if isinstance(value, Dispatcher) and not value.__module__.startswith("zerodojo."):
            return self._kernel(value.py_func)
        if inspect.isfunction(value) and hasattr(value, "is_rule"):
            return self._kernel(value)
        if _is_namespace(value):
            return self._namespace(value, list(names))
        if isinstance(value, tuple | list):
            self.note(getattr(value, "_fields", len(value)))
            return getattr(value, "_make", tuple)([self.frozen(one) for one in value])
        if isinstance(value, np.ndarray):
            self.note(value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest())
            return np.array(value, order="C")
        if isinstance(value, type) and issubclass(value, Enum | tuple):
            self.note(getattr(value, "__members__", None), getattr(value, "_fields", None))
        elif callable(value) and hasattr(value, "__qualname__"):
            is_ours = str(getattr(value, "__module__", "")).startswith("zerodojo.")
            self.note(identity_of(value) if is_ours else value.__qualname__)
        else:
            self.note(type(value).__name__, value.__name__ if inspect.ismodule(value) else value)
        return value

    def _namespace(self, value: Any, names: list[str]) -> ModuleType:
        module, is_class = ModuleType("module"), isinstance(value, type)
        for name in names:
            if hasattr(value, name) and not (is_class and _is_inherited(value, name)):
                self.note(name)
                member, others = getattr(value, name), [one for one in names if one != name]
                is_own = is_class and inspect.isfunction(member)
                setattr(
                    module, name, self._kernel(member) if is_own else self.frozen(member, others)
                )
        return module

    def _kernel(self, function: Any) -> Any:
        if function in self._copies:
            self.note(list(self._copies).index(function))
            return self._copies[function]
        code, cells = function.__code__, function.__closure__ or ()
        known, closure = {"__name__": __name__}, tuple(CellType() for _ in cells)
        copy = FunctionType(code, known, None, self.frozen(function.__defaults__), closure)
        self._copies[function] = self._compiled(copy)
        self.note(*_instructions(code))
        if self.unit.is_checked:
            lines = lines_of(code)
            self.note([(start, line and lines.index(line)) for start, _, line in code.co_lines()])
        attributes = _names_in(code, _ATTRIBUTES)
        for name in globals_in(code):
            if name in function.__globals__:
                known[name] = self.frozen(function.__globals__[name], attributes)
        for own, cell in zip(closure, cells, strict=True):
            own.cell_contents = self.frozen(cell.cell_contents, attributes)
        return self._copies[function]

    def _bound(self, method: Any) -> Any:
        rules = self.rules

        def bound(*arguments: Any) -> Any:
            return method(rules, *arguments)

        vars(bound)["is_wrapper"] = True
        return self._compiled(bound, forceinline=True)

    def _compiled(self, function: Callable[..., Any], forceinline: bool = False) -> Any:
        vars(function)["unit"] = self.unit
        self.unit.functions.append(function)
        options = {"boundscheck": self.unit.is_checked, "forceinline": forceinline, "_nrt": True}
        kernel = compiled_with(function, cached=False, pipeline_class=Pipeline, **options)
        # `compiled_with` compiles for no constant, so a recursive call must not ask for one.
        fold = kernel.fold_argument_types
        kernel.fold_argument_types = lambda args, kws: fold([*map(types.unliteral, args)], kws)
        self.kernels.append(kernel)
        return kernel


def _explain_faults(name: str, kernel: Any) -> None:
    """Numba lets an error that is not its own through, whichever kernel called this one."""
    compile_for, result = kernel.compile, SIGNATURES[name].result

    def compile_or_explain(arguments: tuple[Any, ...]) -> Any:
        where = definition_of(kernel.py_func.__code__)
        try:
            entry = compile_for(arguments)
        except Exception as error:
            raise RulesError(explain(error, where)) from error
        given = kernel.overloads[arguments].signature.return_type
        if result and isinstance(given, types.Optional | types.NoneType):
            raise RulesError(f"{where}: {name} must return {result} on every path, and not None")
        if result and not isinstance(given, types.Number | types.Boolean):
            raise RulesError(f"{where}: {name} must return {result}, not {given}")
        return entry

    kernel.compile = compile_or_explain


def _is_namespace(value: object) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] not in _LIBRARIES
    if not isinstance(value, type) or issubclass(value, Enum | tuple | BaseException):
        return False
    return value.__module__.partition(".")[0] not in _LIBRARIES


def _is_inherited(cls: type, name: str) -> bool:
    """Whether it is a method over batches or the like, which leads back to the compiler."""
    ours = (vars(one).get(name) for one in cls.__mro__ if one.__module__.startswith("zerodojo."))
    kinds = FunctionType, cached_property
    return name not in SIGNATURES and any(isinstance(one, kinds) for one in ours)


def globals_in(code: CodeType) -> list[str]:
    return _names_in(code, {"LOAD_GLOBAL"})


def _names_in(code: CodeType, operations: set[str]) -> list[str]:
    names = [one.argval for one in dis.get_instructions(code) if one.opname in operations]
    for constant in code.co_consts:
        names += _names_in(constant, operations) if isinstance(constant, CodeType) else []
    return list(dict.fromkeys(names))


def _instructions(code: CodeType) -> Iterator[object]:
    yield code.co_code, code.co_names, code.co_varnames[: code.co_argcount]
    for constant in code.co_consts:
        yield from _instructions(constant) if isinstance(constant, CodeType) else [constant]
