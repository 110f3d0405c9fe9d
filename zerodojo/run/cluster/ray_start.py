"""Starts or joins Ray in such a way that it contacts no outside host."""

import io
import logging
import os
import re
import secrets
import site
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import DEFAULT, patch

from zerodojo.base.errors import InputError
from zerodojo.base.timing import usable_cores
from zerodojo.run.cluster import NODE_ENVIRONMENT, OBJECT_STORE_BYTES
from zerodojo.run.cluster.sweeper import Sweeper
from zerodojo.run.config.schema import ClusterSettings
from zerodojo.run.tracking.terminal import say

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the working folder and start each worker through uv.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
# Despite its name, on every system this is what keeps Ray on loopback.
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_UNUSED: dict[str, Any] = dict.fromkeys(
    ("start_api_server", "start_monitor", "start_log_monitor"), DEFAULT
)
"""Processes that a local run never needs, and that would take two CPU-seconds of its start."""
_LONGEST_TEMP_DIR = 40
"""Ray's socket paths must fit in 107 bytes."""
_RAY_TOKEN = secrets.token_hex(32)
"""One for the whole process, as Ray reads it only once however many runs a sweep starts."""


class _RayMessages(io.StringIO):
    """Ray prints news of dead actors to standard output, which is for results alone."""

    def write(self, text: str) -> int:
        # An actor that we ended ourselves is no news.
        if text.strip() and "ray.kill" not in text:
            say(re.sub(r"\x1b\[[0-9;]*m", "", text).strip())
        return len(text)


@contextmanager
def ray_session(settings: ClusterSettings) -> Iterator[None]:
    start = _attached(settings.address) if settings.kind == "attach" else _local()
    with warnings.catch_warnings(), redirect_stdout(_RayMessages()):
        warnings.filterwarnings("ignore", module="ray")
        with start:
            yield


@contextmanager
def _attached(address: str) -> Iterator[None]:
    # The driver takes its node's address from the cluster. With this variable it does not also
    # look for one by aiming a socket at a public address.
    os.environ.update(_QUIET | _LOOPBACK_ONLY)
    import ray  # noqa: PLC0415 - reads the environment as it loads

    try:
        ray.init(address=address, **_common_options())
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"cluster.address {address} cannot be joined: {cause}") from None
    try:
        yield
    finally:
        ray.shutdown()


@contextmanager
def _local() -> Iterator[None]:
    os.environ.update(_QUIET | _LOOPBACK_ONLY)
    os.environ.setdefault("RAY_AUTH_TOKEN", _RAY_TOKEN)
    import ray  # noqa: PLC0415 - reads the environment as it loads

    short = len(tempfile.gettempdir()) <= _LONGEST_TEMP_DIR - len("/zd-12345678")
    home = Path(tempfile.mkdtemp(prefix="zd-", dir=None if short else "/tmp"))
    # Without this file in its home, Ray asks the cloud providers' metadata addresses where it runs.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    private = {
        **{name: os.environ.get(name, value) for name, value in NODE_ENVIRONMENT.items()},
        "TMPDIR": str(home),
        "GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0",
        "NCCL_SOCKET_IFNAME": "lo",
        "HOME": str(home),
        # Both follow HOME unless they are set: Numba's fallback cache, and `pip install --user`.
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache")),
        "PYTHONUSERBASE": site.getuserbase(),
    }
    sweeper = Sweeper(home)
    try:
        with _environment(private), patch.multiple(ray._private.node.Node, **_UNUSED):
            ray.init(
                address="local",
                num_cpus=min(usable_cores(), int(ray._private.utils.get_num_cpus())),
                include_dashboard=False,
                object_store_memory=OBJECT_STORE_BYTES,
                _temp_dir=str(home),
                **_common_options(),
            )
        yield
    finally:
        # Ray would give each of its processes a second to obey a SIGTERM that it never gets.
        node, ray._private.worker._global_node = ray._private.worker._global_node, None
        ray.shutdown()
        if node:
            node.kill_all_processes(check_alive=False, allow_graceful=False)
        sweeper.sweep()


def _common_options() -> dict[str, Any]:
    from ray.job_config import JobConfig  # noqa: PLC0415 - Ray reads the environment as it loads

    # Else the workers would import from the working folder first, which may be a stranger's.
    job = JobConfig(_client_job=True)
    return {"log_to_driver": False, "logging_level": logging.ERROR, "job_config": job}


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
