"""Whether torch can use this machine's GPU, and if not, why."""

from functools import cache

import torch

from zerodojo.base.errors import InputError, one_line


@cache
def cuda_fault() -> str | None:
    """It runs a kernel, as torch also lists cards that are too old for it."""
    if not torch.backends.cuda.is_built():
        return "this build of torch has no CUDA, and zerodojo supports no other GPU"
    try:
        torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, AssertionError) as error:
        return f"torch cannot use CUDA: {one_line(error, 200)}"
    return None


def pick_device(name: str) -> torch.device:
    """`auto` is CUDA where there is a card that works."""
    if name == "cuda" and (fault := cuda_fault()):
        raise InputError(f"CUDA was asked for, but {fault}")
    return torch.device("cpu" if name == "cpu" or cuda_fault() else "cuda")
