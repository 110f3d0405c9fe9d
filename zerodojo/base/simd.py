"""Vectors of 16 floats for Numba kernels.

Numba vectorises simple loops by itself, but keeps no running sums in registers. These operations
become single instructions with AVX-512, and LLVM splits them up for narrower processors.
An `offset` counts elements from the start of a contiguous array, and is not checked.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import models, overload, register_model
from numpy.typing import NDArray

LANES = 16
TILE = 8 if binding.get_host_cpu_features().get("avx512f") else 4
"""How many vectors of running sums fit in the registers, beside their operands."""
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(cgutils.int32_t, LANES)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_ZEROS = ir.Constant(_FLOATS, None)
_CACHE_LINE = 64


class _VectorType(numba.types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType("Vector")
_TILE = numba.types.UniTuple(_VECTOR, TILE)
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


intrinsic: Callable[[Any], Any] = numba.extending.intrinsic
"""It marks a function that takes a context and the arguments' types, and writes the LLVM code."""


def whole_vectors(count: int) -> int:
    """`count`, rounded up to a multiple of LANES."""
    return count + -count % LANES


def aligned(*shape: int, dtype: Any = np.float32, make: Any = np.zeros) -> NDArray[Any]:
    """An array that starts at a cache line. A vector that straddles two loads at half the speed."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = make(size + _CACHE_LINE, np.uint8)
    return raw[-raw.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def _address(target: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    return builder.gep(target.make_array(kind)(target, builder, array).data, [offset])


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_ZEROS, number, cgutils.int32_t(0))
    everywhere = ir.Constant(_INTEGERS, None)
    return builder.shuffle_vector(first, _ZEROS, everywhere)


def _multiply_add(builder: Any, one: Any, other: Any, total: Any) -> Any:
    product = builder.fmul(one, other, flags=["contract"])
    return builder.fadd(product, total, flags=["contract"])


@intrinsic
def load(_context: Any, array: Any, _offset: Any) -> Any:
    """A vector. Integers become floats."""

    def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(target.get_data_type(array.dtype), LANES)
        address = builder.bitcast(_address(target, builder, array, *arguments), stored.as_pointer())
        vector = builder.load(address, align=1)
        return vector if stored == _FLOATS else builder.sitofp(vector, _FLOATS)

    return _VECTOR(array, numba.int64), generate


@intrinsic
def store(_context: Any, array: Any, _offset: Any, _vector: Any) -> Any:
    def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address = _address(target, builder, array, *arguments[:2])
        builder.store(arguments[2], builder.bitcast(address, _FLOATS.as_pointer()), align=4)
        return target.get_dummy_value()

    return numba.void(array, numba.int64, _VECTOR), generate


@intrinsic
def splat(_context: Any, _number: Any) -> Any:
    """A vector with the number in every lane."""
    return _VECTOR(numba.float32), lambda _, builder, __, number: _spread(builder, *number)


def _lanewise(name: str, result: Any, operate: Callable[..., Any], count: int) -> Any:
    """An operation on `count` vectors. `operate` takes LLVM's builder, and then them."""
    typed = result(*[_VECTOR] * count), lambda _, builder, __, vectors: operate(builder, *vectors)
    typers: list[Any] = [lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed]
    typers[count - 1].__name__ = name
    return intrinsic(typers[count - 1])


def _maximum(builder: Any, one: Any, other: Any) -> Any:
    # A NaN in `one` stays, so that a diverged network cannot hide behind a ReLU.
    return builder.select(builder.fcmp_ordered(">", other, one), other, one)


def _where_above(builder: Any, one: Any, other: Any, vector: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", one, other), vector, _ZEROS)


def _total(builder: Any, vector: Any) -> Any:
    kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
    reduce = cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.fadd.v16f32")
    return builder.call(reduce, [ir.FloatType()(-0.0), vector], fastmath=["reassoc"])


def _call(name: str, builder: Any, vector: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v16f32")
    return builder.call(function, [vector])


def _integers(number: int) -> Any:
    return ir.Constant(_INTEGERS, [number] * LANES)


def _power_of_two(builder: Any, vector: Any) -> Any:
    biased = builder.add(builder.fptosi(vector, _INTEGERS), _integers(_EXPONENT_BIAS))
    return builder.bitcast(builder.shl(biased, _integers(_MANTISSA_BITS)), _FLOATS)


def _exponent(builder: Any, vector: Any) -> Any:
    biased = builder.lshr(builder.bitcast(vector, _INTEGERS), _integers(_MANTISSA_BITS))
    return builder.sitofp(builder.sub(biased, _integers(_EXPONENT_BIAS)), _FLOATS)


@intrinsic
def tile_of(_context: Any, _vector: Any) -> Any:
    """TILE copies of it."""

    def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return target.make_tuple(builder, _TILE, [*arguments] * TILE)

    return _TILE(_VECTOR), generate


@intrinsic
def add_outer(_context: Any, _tile: Any, array: Any, _offset: Any, _step: Any, _row: Any) -> Any:
    """Adds `array[offset + i * step] * row` to vector i of the tile."""

    def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        tile, numbers, offset, step, row = arguments
        address, sums = _address(target, builder, array, numbers, offset), []
        for total in cgutils.unpack_tuple(builder, tile):
            sums.append(_multiply_add(builder, _spread(builder, builder.load(address)), row, total))
            address = builder.gep(address, [step])
        return target.make_tuple(builder, _TILE, sums)

    return _TILE(_TILE, array, numba.int64, numba.int64, _VECTOR), generate


@intrinsic
def store_tile(_context: Any, array: Any, _offset: Any, _step: Any, _tile: Any) -> Any:
    """Puts vector i at `offset + i * step`."""

    def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address = _address(target, builder, array, *arguments[:2])
        for vector in cgutils.unpack_tuple(builder, arguments[3]):
            builder.store(vector, builder.bitcast(address, _FLOATS.as_pointer()), align=4)
            address = builder.gep(address, [arguments[2]])
        return target.get_dummy_value()

    return numba.void(array, numba.int64, numba.int64, _TILE), generate


multiply_add = _lanewise("multiply_add", _VECTOR, _multiply_add, 3)
maximum = _lanewise("maximum", _VECTOR, _maximum, 2)
where_above = _lanewise("where_above", _VECTOR, _where_above, 3)
"""(one, other, vector): `vector` in the lanes where `one` is above `other`, and 0 elsewhere."""
total = _lanewise("total", numba.float32, _total, 1)
root = _lanewise("root", _VECTOR, partial(_call, "sqrt"), 1)
rounded = _lanewise("rounded", _VECTOR, partial(_call, "rint"), 1)
power_of_two = _lanewise("power_of_two", _VECTOR, _power_of_two, 1)
"""(vector): 2 to the power of whole numbers from -126 to 127."""
exponent = _lanewise("exponent", _VECTOR, _exponent, 1)
"""(vector): log2 of positive numbers, rounded down."""


def _define(symbol: Any, instruction: str) -> None:
    operate = _lanewise(instruction, _VECTOR, getattr(ir.IRBuilder, instruction), 2)

    def apply(one, other):  # type: ignore[no-untyped-def]  # Numba compares the annotations
        return operate(one, other)

    # Kernels from several processes are linked by name, so under one name `+` could become `*`.
    apply.__qualname__ = f"vector_{instruction}"
    overload(symbol, jit_options={"forceinline": True})(
        lambda one, other: apply if one == other == _VECTOR else None
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
