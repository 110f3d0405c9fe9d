"""What Numba kernels share: the decorators, templates, and operations that Numba lacks.

A template is written once, and compiled for each game's rules or each selection policy. It calls a
global placeholder, as in `RULES.play(...)`. Numba cannot keep a closure on disk, and CUDA takes no
function as an argument, so `specialised` binds the global itself.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.dispatcher import Dispatcher

from zerodojo.base.dispatcher import Kernel
from zerodojo.base.kernel_cache import source_digest
from zerodojo.base.lowering import TREE_PIPELINE
from zerodojo.base.simd import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
_Bindings = tuple[tuple[str, Any], ...]


def kernel(function: Function) -> Function:
    """Compile on first use and keep the result on disk."""
    return cast(Function, compiled_with(function))


def inner_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so can skip the atomic reference counts of arrays."""
    return cast(Function, compiled_with(function, _nrt=False))


def inlined_kernel(function: Function) -> Function:
    """An inner kernel so short that a call, which copies each array's header, would dominate it."""
    return cast(Function, compiled_with(function, _nrt=False, forceinline=True))


def tree_kernel(function: Function) -> Function:
    """An inlined kernel with no negative index, whose loops are too short to gain from SIMD."""
    options = {"_nrt": False, "forceinline": True, "pipeline_class": TREE_PIPELINE}
    return cast(Function, compiled_with(function, True, **options))


def compiled_with(function: Callable[..., Any], cached: bool = True, **options: Any) -> Any:
    # Left unset, these are inherited from whichever kernel happens to call this one first.
    inherited = {"fastmath": False, "_nrt": True, "forceinline": False}
    usual = {"nopython": True, "nogil": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return Kernel(function, cached, **inherited | usual | options)


def view_kernel(function: Function) -> Function:
    """Pasted into its caller, which lets it hand a slice of an array to an inner kernel."""
    return cast(Function, numba.njit(inline="always")(function))


def specialised(template: Function, **parts: Any) -> Function:
    """The kernel with modules or kernels for these globals, also in those that it calls by name."""
    return cast(Function, _specialised(template, tuple(parts.items())))


@cache
def _specialised(template: Any, parts: _Bindings) -> Any:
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
def _changed(template: Any, changes: _Bindings) -> Any:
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


@intrinsic
def bit_count(_context: Any, word: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.int64), generate


@intrinsic
def lowest_bit(_context: Any, word: Any) -> Any:
    def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], target.get_constant(numba.boolean, False))

    return numba.int64(numba.int64), generate


@intrinsic
def stack_space(_context: Any) -> Any:
    """Room for 512 int64 until the calling kernel returns, with no allocation."""

    def generate(target: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        return cgutils.alloca_once(builder, target.get_value_type(numba.int64), size=512)

    return numba.types.CPointer(numba.int64)(), generate


@intrinsic
def prefetch(_context: Any, array: Any) -> Any:
    """Start to load an array's first three cache lines. It is only a hint, and cannot fault."""

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = target.make_array(signature.args[0])(target, builder, arguments[0]).data
        start, number = builder.bitcast(data, cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in (0, 64, 128):
            # To be written, into the nearest cache, as data.
            builder.call(fetch, [builder.gep(start, [number(offset)]), *map(number, (1, 3, 1))])
        return target.get_dummy_value()

    return numba.void(array), generate


wide = cast(Callable[[Any], int], np.int64)
"""In a kernel, `int` leaves a byte a byte."""


@inner_kernel
def random_below(seed: Any, bound: int) -> int:
    """Advance the generator in int64 `seed` [1] and draw from 0..bound-1.

    Numba's own generator is shared by the whole thread, so a seeded caller could not rely on it.
    """
    seed[0] = seed[0] * 6364136223846793005 + 1442695040888963407
    return ((seed[0] >> 32) & 0x7FFFFFFF) * bound >> 31


@inlined_kernel
def random_uniform(seed: Any) -> float:
    """The same generator's draw from between 0 and 1, which it never reaches."""
    return (random_below(seed, 2**30) + 0.5) / 2**30


@inlined_kernel
def scrambled(key: Any, word: Any) -> Any:
    """A uint64 that looks random, from two others."""
    key = (key ^ word) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(32))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(29))


@inlined_kernel
def copy_row(source: Any, target: Any) -> None:
    """A slice assignment would allocate, in case the two overlap."""
    for index in range(len(source)):
        target[index] = source[index]


@inlined_kernel
def clear_row(row: Any) -> None:
    for index in range(len(row)):
        row[index] = 0


@inner_kernel
def is_same(one: Any, other: Any) -> bool:
    differences = 0
    for index in range(len(one)):
        differences += one[index] != other[index]
    return not differences
