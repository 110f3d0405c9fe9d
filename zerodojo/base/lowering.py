"""Changes how Numba turns a kernel into machine code. This builds on Numba's private classes."""

from functools import cached_property
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import compiler, compiler_machinery, lowering, typed_passes
from numba.core.analysis import compute_cfg_from_blocks

_NO_SIMD_OR_UNROLLING = (
    ["llvm.loop.vectorize.width", ir.IntType(32)(1)],
    ["llvm.loop.interleave.count", ir.IntType(32)(1)],
    ["llvm.loop.unroll.runtime.disable"],
)


def pipeline_with(lower: type) -> type:
    """Numba's usual pipeline, with this subclass of its `Lower`."""

    class Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
        _name, lowering_class = f"{lower.__module__}.{lower.__name__}", lower

    compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)(Lowering)

    class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
        def define_pipelines(self) -> list[Any]:
            manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            usual = typed_passes.NativeLowering
            manager.passes = [
                (Lowering if one is usual else one, text) for one, text in manager.passes
            ]
            manager.finalize()
            return [manager]

    return Pipeline


class _ForTrees(lowering.Lower):  # type: ignore[misc]
    """Walking a tree is many indexings and loops of a few turns, so their overheads dominate."""

    def lower_getitem(self, result: Any, *access: Any) -> Any:
        return super().lower_getitem(result, *access[:-1], _unsigned(access[-1]))

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        return super().lower_setitem(array, index, value, _unsigned(signature))

    def lower_block(self, block: Any) -> None:
        super().lower_block(block)
        if block in self._latches:
            self.builder.block.terminator.set_metadata("llvm.loop", self._plain_loop())

    @cached_property
    def _latches(self) -> set[Any]:
        """The blocks that jump back to the head of their loop."""
        return {
            self.blocks[label]
            for loop in compute_cfg_from_blocks(self.blocks).loops().values()
            for label in loop.body
            if loop.header in self.blocks[label].terminator.get_targets()
        }

    def _plain_loop(self) -> Any:
        loop = ir.MDValue(self.module, [], str(len(self.module.metadata)))
        # LLVM tells loops apart by a node that refers to itself.
        loop.operands = loop, *map(self.module.add_metadata, _NO_SIMD_OR_UNROLLING)
        return loop


def _unsigned(signature: Any) -> Any:
    """Numba checks every signed index, as a negative one counts from the end."""
    array, index, *value = signature.args
    if not isinstance(array, types.Array):
        return signature
    parts = [types.uintp if isinstance(one, types.Integer) else one for one in _parts_of(index)]
    index = types.Tuple(parts) if isinstance(index, types.BaseTuple) else parts[0]
    return signature.replace(args=(array, index, *value))


def _parts_of(index: Any) -> Any:
    return index if isinstance(index, types.BaseTuple) else [index]


TREE_PIPELINE = pipeline_with(_ForTrees)
