"""Writes an ONNX graph from expressions such as `(x @ weight + bias).relu()`. Needs no torch."""

from collections.abc import Iterable
from functools import cache, partialmethod
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import numpy as np


class Symbol:
    """A tensor of a graph. Numbers and arrays that meet it become constants."""

    __array_ufunc__ = None
    """So that `array + symbol` comes here."""

    def __init__(self, graph: "OnnxGraph", name: str) -> None:
        self.graph, self.name = graph, name

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Symbol":
        """The ONNX operator `kind`, with this as its first input."""
        return self.graph.op(kind, self, *others, **attributes)

    __add__ = __radd__ = partialmethod(op, "Add")
    __mul__ = __rmul__ = partialmethod(op, "Mul")
    __sub__ = partialmethod(op, "Sub")
    __truediv__ = partialmethod(op, "Div")
    __matmul__ = partialmethod(op, "MatMul")
    __gt__ = partialmethod(op, "Greater")
    __and__ = partialmethod(op, "And")
    __or__ = partialmethod(op, "Or")
    __invert__ = partialmethod(op, "Not")
    equals = partialmethod(op, "Equal")
    choose = partialmethod(op, "Where")
    flatten = partialmethod(op, "Flatten")
    relu = partialmethod(op, "Relu")
    tanh = partialmethod(op, "Tanh")

    def cast(self, dtype: Any) -> "Symbol":
        return self.op("Cast", to=_element_type(dtype))

    def take(self, indices: Any, axis: int) -> "Symbol":
        return self.op("Gather", np.asarray(indices, np.int64), axis=axis)

    def rows_of(self, table: Any) -> "Symbol":
        """`table[self]`"""
        return self.graph.op("Gather", table, self)

    def sum(self, *axes: int, keepdims: bool = False) -> "Symbol":
        return self.op("ReduceSum", axes, keepdims=int(keepdims))


class OnnxGraph:
    def __init__(self) -> None:
        self.model = _messages().ModelProto(ir_version=9, opset_import=[{"version": 18}])
        self._graph = self.model.graph
        self._graph.name = "net"

    def input(self, name: str, dtype: Any, *shape: int | None) -> Symbol:
        """With a first axis of any length, and then `shape`. None is any length too."""
        _describe(self._graph.input.add(name=name), dtype, [None, *shape])
        return Symbol(self, name)

    def output(self, name: str, x: Symbol, *shape: int | None) -> None:
        """Of float32. With no `shape`, it may have any."""
        self._graph.node.add(op_type="Identity", input=[x.name], output=[name])
        _describe(self._graph.output.add(name=name), np.float32, shape)

    def op(self, kind: str, *inputs: Any, **attributes: int | list[int] | str) -> Symbol:
        names = [x.name if isinstance(x, Symbol) else self._constant(x) for x in inputs]
        node = self._graph.node.add(op_type=kind, input=names)
        node.output.append(f"node{len(self._graph.node)}")
        for name, value in attributes.items():
            if isinstance(value, str):
                node.attribute.add(name=name, type="STRING", s=value.encode())
            elif isinstance(value, list):
                node.attribute.add(name=name, type="INTS", ints=value)
            else:
                node.attribute.add(name=name, type="INT", i=value)
        return Symbol(self, node.output[0])

    def _constant(self, value: Any) -> str:
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        name, kind = f"constant{len(self._graph.initializer)}", _element_type(array.dtype)
        data = array.tobytes()
        self._graph.initializer.add(name=name, dims=array.shape, data_type=kind, raw_data=data)
        return name


def _describe(info: Any, dtype: Any, shape: Iterable[int | None]) -> None:
    info.type.tensor_type.elem_type = _element_type(dtype)
    for length in shape:
        info.type.tensor_type.shape.dim.add(dim_value=length)


def _element_type(dtype: Any) -> int:
    name = np.dtype(dtype).name.upper()
    return _messages().TensorProto.DataType.Value(name.replace("FLOAT32", "FLOAT"))


@cache
def _messages() -> Any:
    """ONNX's generated module alone: the whole package would add 0.7 s to every start."""
    package = find_spec("onnx")
    assert package and package.origin
    spec = spec_from_file_location("onnx_ml_pb2", Path(package.origin).with_name("onnx_ml_pb2.py"))
    assert spec and spec.loader
    spec.loader.exec_module(module := module_from_spec(spec))
    return module
