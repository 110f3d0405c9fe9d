"""The settings under `inference`."""

from dataclasses import dataclass
from typing import Annotated

from zerodojo.base.checks import OneOf

BACKENDS = ("numba", "onnx", "onnx-int8", "torch", "torch-cuda")


@dataclass
class InferenceSettings:
    backend: Annotated[str, OneOf("auto", *BACKENDS)] = "auto"
