"""Atomic operations on a field of a record, and the lock of a graph's node that they make."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from zerodojo.base.jit import inlined_kernel

_SPINS = 4096
"""A lock that is held for longer has an owner that is waiting for a core."""
yield_core = types.ExternalFunction("sched_yield", types.int32())


def _atomic(operation: str) -> Callable[[Any, str, int], int]:
    """Gives a call `(record, field, number)` of LLVM's operation, which gives the former value."""

    def typed(_context: Any, record: Any, field: Any, number: Any) -> Any:
        kind, offset = record.typeof(field.literal_value), record.offset(field.literal_value)

        def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            value = target.cast(builder, arguments[2], number, kind)
            place = cgutils.get_record_member(builder, arguments[0], offset, value.type)
            if operation == "load":
                return builder.load_atomic(place, "monotonic", kind.bitwidth // 8)
            if operation == "store":
                builder.store_atomic(value, place, "release", kind.bitwidth // 8)
                return value
            return builder.atomic_rmw(operation, place, value, "acquire")

        return kind(record, field, number), generate

    return intrinsic(prefer_literal=True)(typed)


atomic_add, _exchange, _load, _store = map(_atomic, ("add", "xchg", "load", "store"))


@inlined_kernel
def lock(node: Any) -> None:
    while _exchange(node, "slot", 1):
        spins = 0
        while _load(node, "slot", 0):
            spins += 1
            if spins > _SPINS:
                yield_core()


@inlined_kernel
def unlock(node: Any) -> None:
    _store(node, "slot", 0)
