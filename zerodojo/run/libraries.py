"""Records the versions of the libraries that a run has trained with, so that it can be repeated."""

import platform
from contextlib import suppress
from importlib import metadata
from typing import Any

import zerodojo
from zerodojo.base.errors import InputError
from zerodojo.run.files import read_json, write_json
from zerodojo.run.folder import RunFolder
from zerodojo.run.tracking.terminal import say

FORMAT = 1
_LIBRARIES = (
    *("numpy", "numba", "llvmlite", "numba-cuda", "torch", "onnx", "onnxruntime", "onnxscript"),
    *("open_spiel", "ray", "redis", "hydra-core", "omegaconf", "safetensors"),
)


def installed_versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "zerodojo": zerodojo.__version__}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def libraries_of(folder: RunFolder) -> list[dict[str, Any]]:
    """Each set of `versions` that the run has had, and the step where it began, `from_step`."""
    starts = read_json(folder.libraries, FORMAT).get("starts", [])
    with suppress(KeyError, TypeError, ValueError):
        return [
            {"from_step": one["from_step"], "versions": dict(one["versions"])} for one in starts
        ]
    raise InputError(f"{folder.libraries} is damaged")


def record_libraries(folder: RunFolder, steps: int) -> None:
    starts, now = libraries_of(folder), installed_versions()
    before = starts[-1]["versions"] if starts else now
    changes = [
        f"{name} {now.get(name, 'absent')} (was {before.get(name, 'absent')})"
        for name in before | now
        if before.get(name) != now.get(name)
    ]
    if changes:
        say(f"The run goes on with other versions: {', '.join(changes)}.")
    if changes or not starts:
        starts.append({"from_step": steps, "versions": now})
        write_json(folder.libraries, {"format": FORMAT, "starts": starts})
