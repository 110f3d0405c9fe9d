"""The settings under `inference`."""

from dataclasses import dataclass
from typing import Annotated

from zerodojo.base.checks import OneOf
from zerodojo.base.errors import InputError

BACKENDS = ("numba", "onnx", "onnx-int8", "torch", "torch-cuda")


class NotExported(InputError):
    """A user's network has no ONNX graph."""


@dataclass
class InferenceSettings:
    backend: Annotated[str, OneOf("auto", *BACKENDS)] = "auto"
