"""The settings under `inference`."""

from dataclasses import dataclass

from zerodojo.base.checks import check_choice

BACKENDS = ("onnx", "onnx-int8", "torch", "torch-cuda")


@dataclass
class InferenceSettings:
    backend: str = "auto"

    def check(self) -> None:
        check_choice("inference.backend", self.backend, ("auto", *BACKENDS))
