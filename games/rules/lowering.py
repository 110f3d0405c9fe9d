"""What the code that Numba makes of a game's functions has, beyond Numba's own.

Any such code can be kept on disk. Checked code also notes each line that it comes to, and stops a
loop or a recursion that has no end. This builds on Numba's private classes.
"""

from dataclasses import dataclass, field
from types import CodeType
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, imputils, lowering
from numba.core import ir as numba_ir

from zerodojo.base.lowering import pipeline_with

MOST_LINES, MOST_DEPTH = 200_000_000, 2_000
"""Of one call of a checked function: the lines that it runs, and the calls within each other."""
FUNCTION, LINE, _LINES_RUN, _DEPTH = range(4)
TRACE = np.zeros(4, np.int64)
"""Where checked code is. It holds indexes, which stay true when a comment moves the lines."""
_TRACE_SYMBOL, _WORD = "zerodojo_rules_trace", ir.IntType(64)
binding.add_symbol(_TRACE_SYMBOL, TRACE.ctypes.data)


@dataclass
class CompilationUnit:
    """The functions of one game. Each has this as its attribute `unit`."""

    is_checked: bool
    functions: list[Any] = field(default_factory=list)
    entries: set[Any] = field(default_factory=set)
    """Those that zerodojo calls."""
    recursions: dict[str, tuple[Any, tuple[Any, ...]]] = field(default_factory=dict)
    """By the name of the variable that holds its address, a kernel and its argument types."""


def lines_of(code: CodeType) -> list[int]:
    """Those with code, also of the functions within it."""
    inner = (line for one in code.co_consts if isinstance(one, CodeType) for line in lines_of(one))
    return sorted({*inner, *(line for *_, line in code.co_lines() if line)})


class _Lower(lowering.Lower):  # type: ignore[misc]
    def init(self) -> None:
        super().init()
        self._own = self.func_ir.func_id.func
        self._unit, self._lines = self._own.unit, lines_of(self._own.__code__)
        self._is_traced = self._unit.is_checked and not hasattr(self._own, "is_wrapper")
        # Of a table of more than a megabyte, Numba would keep only this process's address.
        freezing = self.context.subtarget(allow_dynamic_globals=False)
        self.context.make_constant_array = freezing.make_constant_array

    def extract_function_arguments(self) -> Any:
        arguments = super().extract_function_arguments()
        if self._own in self._unit.entries:
            self._note_addresses()
        return arguments

    def lower_block(self, block: Any) -> None:
        self._line = 0
        if self._is_traced and block is self.blocks[self.firstblk]:
            self._count(_DEPTH, 1, MOST_DEPTH, "the recursion does not end")
        super().lower_block(block)

    def lower_inst(self, inst: Any) -> None:
        if self._is_traced and not isinstance(inst, numba_ir.Del):
            if inst.loc.line in self._lines:
                self._trace(FUNCTION, self._unit.functions.index(self._own))
                self._trace(LINE, self._lines.index(inst.loc.line))
            if inst.loc.line != self._line:
                self._line = inst.loc.line
                self._count(_LINES_RUN, 1, MOST_LINES, "the loop does not end")
            if isinstance(inst, numba_ir.Return):
                self._count(_DEPTH, -1, MOST_DEPTH, "")
            self._check_flat_index(inst)
        super().lower_inst(inst)

    def _check_flat_index(self, inst: Any) -> None:
        """Numba checks every other index itself."""
        if isinstance(inst, numba_ir.SetItem | numba_ir.StaticSetItem):
            access, array = inst, inst.target
        elif getattr(getattr(inst, "value", None), "op", "") in ("getitem", "static_getitem"):
            access, array = inst.value, inst.value.value
        else:
            return
        if isinstance(kind := self.typeof(array.name), types.NumpyFlatType):
            index = (getattr(access, "index_var", None) or access.index).name
            at = self.context.cast(
                self.builder, self.loadvar(index), self.typeof(index), types.intp
            )
            length = self.context.get_function(len, types.intp(kind))
            size = length(self.builder, [self.loadvar(array.name)])
            cgutils.do_boundscheck(self.context, self.builder, at, size)

    def _lower_call_RecursiveCall(self, callee: Any, call: Any, signature: Any) -> Any:
        """Numba finds the callee through a table that code from the cache does not fill."""
        kernel, builder = callee.dispatcher_type.dispatcher, self.builder
        if kernel.py_func is self._own and signature.args == self.fndesc.argtypes:
            return super()._lower_call_RecursiveCall(callee, call, signature)
        name = f"address of {kernel.py_func.__qualname__}{signature.args}"
        self._unit.recursions[name] = kernel, signature.args
        form = signature.return_type, signature.args
        kind = self.call_conv.get_function_type(*form).as_pointer()
        function = builder.bitcast(builder.load(self._address(name)), kind)
        arguments = self.fold_call_args(callee, signature, call.args, call.vararg, call.kws)
        status, result = self.call_conv.call_function(builder, function, *form, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            self.call_conv.return_status_propagate(builder, status)
        return imputils.fix_returning_optional(self.context, builder, signature, status, result)

    def _note_addresses(self) -> None:
        for name, (kernel, arguments) in self._unit.recursions.items():
            if compiled := kernel.overloads.get(arguments):
                self.library.add_linking_library(compiled.library)
                function = self.context.declare_function(self.module, compiled.fndesc)
            elif kernel.py_func is self._own:
                function = self.function
            else:
                continue
            self.builder.store(function.bitcast(cgutils.voidptr_t), self._address(name))

    def _address(self, name: str) -> Any:
        if name not in self.module.globals:
            variable = ir.GlobalVariable(self.module, cgutils.voidptr_t, name)
            variable.linkage, variable.initializer = "weak", cgutils.voidptr_t(None)
        return self.module.globals[name]

    def _slot(self, index: int) -> Any:
        trace = self.module.globals.get(_TRACE_SYMBOL) or ir.GlobalVariable(
            self.module, ir.ArrayType(_WORD, len(TRACE)), _TRACE_SYMBOL
        )
        return cgutils.gep_inbounds(self.builder, trace, 0, index)

    def _trace(self, index: int, value: int) -> None:
        self.builder.store(_WORD(value), self._slot(index))

    def _count(self, index: int, step: int, most: int, fault: str) -> None:
        total = self.builder.add(self.builder.load(self._slot(index)), _WORD(step))
        self.builder.store(total, self._slot(index))
        if step > 0:
            with cgutils.if_unlikely(
                self.builder, self.builder.icmp_signed(">", total, _WORD(most))
            ):
                self.call_conv.return_user_exc(self.builder, RuntimeError, (fault,))


Pipeline = pipeline_with(_Lower)
