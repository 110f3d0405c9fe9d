"""ONNX's messages, from its generated module alone: the whole package takes a second to load."""

from collections.abc import Sequence
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import numpy as np

from zerodojo.games.game import Array

Message = Any
_OPSET, _IR_VERSION = 18, 9


def _load() -> Any:
    package = find_spec("onnx")
    assert package and package.origin
    spec = spec_from_file_location("onnx_ml_pb2", Path(package.origin).with_name("onnx_ml_pb2.py"))
    assert spec and spec.loader
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


_ONNX = _load()


def element(dtype: Any) -> int:
    name = np.dtype(dtype).name.upper()
    return _ONNX.TensorProto.DataType.Value(name.replace("FLOAT32", "FLOAT"))


def constant(name: str, array: Array) -> Message:
    kind = element(array.dtype)
    return _ONNX.TensorProto(name=name, dims=array.shape, data_type=kind, raw_data=array.tobytes())


def tensor(name: str, dtype: Any, shape: Sequence[int | None] = ()) -> Message:
    """An input or an output. None is an axis of any length."""
    info = _ONNX.ValueInfoProto(name=name)
    info.type.tensor_type.elem_type = element(dtype)
    for length in shape:
        info.type.tensor_type.shape.dim.add(dim_value=length)
    return info


def node(kind: str, inputs: Sequence[str], output: str, attributes: dict[str, Any]) -> Message:
    """An attribute is a whole number, a list of them, or text."""
    made = _ONNX.NodeProto(op_type=kind, input=inputs, output=[output])
    for name, value in attributes.items():
        if isinstance(value, str):
            made.attribute.add(name=name, type="STRING", s=value.encode())
        elif isinstance(value, list):
            made.attribute.add(name=name, type="INTS", ints=value)
        else:
            made.attribute.add(name=name, type="INT", i=value)
    return made


def model(**graph: Sequence[Message]) -> bytes:
    """From the graph's `node`, `input`, `output` and `initializer`."""
    made = _ONNX.ModelProto(ir_version=_IR_VERSION, graph={"name": "net", **graph})
    made.opset_import.add(domain="", version=_OPSET)
    return made.SerializeToString()
