"""Compiles a kernel in two stages: code for other kernels to link, and machine code for Python.

Numba gives every function machine code and a wrapper for Python, and optimises it again within
each caller. Here only a kernel that Python calls gets those, once, with all that it calls.
This builds on Numba's private classes.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite import binding
from numba.core import compiler, sigutils
from numba.core.caching import CompileResultCacheImpl
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.environment import Environment
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

from zerodojo.base.kernel_cache import KernelCache, source_digest


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Numba would also build a pipeline for each function that is only declared."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class _Linkable(_Library):
    def _optimize_final_module(self) -> None:
        """The kernel that Python calls does it for all."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _LinkableFormat(CompileResultCacheImpl):  # type: ignore[misc]
    def reduce(self, result: Any) -> Any:
        result.fndesc.typemap = result.fndesc.calltypes = None
        kept = {name: getattr(result, name) for name in ("fndesc", "signature", "reload_init")}
        kept["referenced_envs"] = result._find_referenced_environments()
        return result.library._final_module.as_bitcode(), kept

    def rebuild(self, context: Any, payload: Any) -> Any:
        bitcode, kept = payload
        for initialise in kept["reload_init"]:
            initialise()
        library = _Linkable(context.codegen(), kept["fndesc"].qualname)
        library._final_module = binding.parse_bitcode(bitcode)
        library._reload_init.update(kept["reload_init"])
        library._finalize_final_module()
        return compiler.compile_result(library=library, entry_point=object(), **kept)


class _Stage(CPUDispatcher):  # type: ignore[misc]
    def compile(self, signature: Any) -> Any:
        arguments = tuple(sigutils.normalize_signature(signature)[0])
        if known := self.overloads.get(arguments):
            return known.entry_point
        with global_compiler_lock, _no_collections(), self._cache.claimed(arguments):
            return super().compile(arguments)


class Kernel(_Stage):
    """Its own overloads are the linkable ones. `executable` holds those that Python has called."""

    def __init__(
        self,
        function: Callable[..., Any],
        cached: bool,
        pipeline_class: Any = compiler.Compiler,
        **options: Any,
    ) -> None:
        def pipeline(typing: Any, target: Any, _: Any, *rest: Any) -> Any:
            library = _Linkable(target.codegen(), function.__qualname__)
            made = pipeline_class(typing, target, library, *rest)
            made.state.flags.no_cpython_wrapper = made.state.flags.no_compile = True
            return made

        super().__init__(function, {}, options, pipeline)
        self.pipeline_class = pipeline_class
        # It is read now, as the file may be edited before the first call.
        self._digest = source_digest(function.__module__) if cached else None
        self._cache = KernelCache(function, self._digest, _LinkableFormat)

    def add_overload(self, result: Any) -> None:
        if result.entry_point is None:  # Callers only look the code up by it.
            result = result._replace(entry_point=object())
            self.targetctx.insert_user_function(result.entry_point, result.fndesc, [result.library])
        self.overloads[tuple(result.signature.args)] = result

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile it once more for each constant that some kernel calls it with."""
        return super().get_call_template([*map(numba.types.unliteral, args)], kws)

    def _reduce_class(self) -> type:
        """Ray sends a user's kernel to another process as an ordinary one."""
        return CPUDispatcher

    def _compile_for_args(self, *arguments: Any) -> Any:
        return self.executable._compile_for_args(*arguments)

    @cached_property
    def executable(self) -> Any:
        stage = _Stage(self.py_func, {}, self.targetoptions)
        stage._cache = KernelCache(self.py_func, self._digest, CompileResultCacheImpl)
        stage._compiler, stage._insert = SimpleNamespace(compile=self._wrapped), self._insert
        return stage

    def _wrapped(self, arguments: tuple[Any, ...], _result: Any) -> Any:
        self.compile(arguments)
        linkable = self.overloads[arguments]
        context = self.targetctx.subtarget(enable_nrt=self.targetoptions["_nrt"])
        # The wrapper adds constants, which the environment of the linkable code on disk lacks.
        description = copy(linkable.fndesc)
        description.env_name += "_wrapped"
        description.typemap = description.calltypes = None
        environment = Environment.from_fndesc(description)
        library = _Library(context.codegen(), description.qualname)
        library.enable_object_caching()
        with context.push_code_library(library):
            context.create_cpython_wrapper(library, description, environment, None, True)
        for linked in (linkable.library, rtsys.library):
            library.add_linking_library(linked)
        result = linkable._replace(
            entry_point=context.get_executable(library, description, environment),
            target_context=context,
            library=library,
            fndesc=description,
            environment=environment,
            type_annotation=None,
            metadata={},
            objectmode=False,
            lifted=(),
            reload_init=[*library._reload_init],
        )
        for one in result._find_referenced_environments():
            library.codegen.set_env(one.env_name, one)
        return result


@contextmanager
def _no_collections() -> Iterator[None]:
    """The compiler makes so many objects that Python's collector would take a tenth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
