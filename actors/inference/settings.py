"""The settings under `inference`."""

from dataclasses import dataclass
from typing import Annotated

from zerodojo.base.checks import OneOf, Range

BACKENDS = ("numba", "onnx", "onnx-int8", "torch", "torch-cuda")


@dataclass
class InferenceSettings:
    backend: Annotated[str, OneOf("auto", *BACKENDS)] = "auto"
    servers: Annotated[int | None, Range(0, 1_000)] = None
    max_batch: Annotated[int, Range(1, 65_536)] = 4_096
