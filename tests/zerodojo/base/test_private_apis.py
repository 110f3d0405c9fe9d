"""What we use of Numba and Ray that they do not promise. Run these before raising a bound.

The classes of Numba's cache are covered by test_kernel_cache.py, and Ray's silence on the network
and Ray Train's backend by test_ray_runs.py. Hydra's loader is covered by test_experiments.py.
"""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import version

import numba
import numpy as np
import pytest
from packaging.requirements import Requirement

from tests.support import ROOT
from zerodojo.base import jit, simd


@pytest.mark.parametrize("name", ["hydra-core", "numba", "ray"])
def test_the_next_release_is_not_accepted_untested(name):
    lines = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (accepted,) = (one.specifier for one in map(Requirement, lines) if one.name == name)
    major, minor = map(int, version(name).split(".")[:2])
    assert version(name) in accepted
    assert f"{major}.{minor + 1}" not in accepted


def test_an_inner_kernel_counts_no_references_and_so_cannot_allocate():
    with pytest.raises(numba.NumbaError, match="NRT"):
        jit.inner_kernel(lambda: np.zeros(3).sum())()


def test_an_inner_kernel_is_compiled_once_for_all_constants():
    inner = jit.inner_kernel(lambda number: number + 1)
    assert numba.njit(lambda: inner(1) + inner(2))() == 5
    assert inner.signatures == [(numba.int64,)]


def test_only_a_kernel_that_python_calls_gets_machine_code():
    inner = jit.compiled_with(lambda row: row[1:].sum(), cached=False)
    outer = jit.compiled_with(lambda row: np.full(2, inner(row)), cached=False)
    assert outer(np.arange(4)).tolist() == [6, 6]
    assert (len(inner.signatures), inner.executable.signatures) == (1, [])
    assert inner(np.arange(3)) == 3
    assert inner.signatures == inner.executable.signatures


def test_the_operations_that_are_written_in_llvm():
    @numba.njit
    def use(words):
        jit.prefetch(words)
        room = jit.stack_space()
        room[511] = words[0]
        return jit.bit_count(room[511]), jit.lowest_bit(room[511])

    assert use(np.array([0b101100])) == (3, 2)


def test_each_operator_on_vectors_is_linked_by_a_name_of_its_own():
    def mixed(numbers):
        one, other = simd.load(numbers, 0), simd.splat(2.0)
        simd.store(numbers, 0, (one + other) * one - one / other)

    kernel, numbers = jit.compiled_with(mixed, cached=False), np.full(simd.LANES, 3, np.float32)
    kernel(numbers)
    assert numbers.tolist() == [13.5] * simd.LANES
    (linkable,) = kernel.overloads.values()
    code = linkable.library.get_llvm_str()
    assert all(f"vector_{name}" in code for name in ("fadd", "fsub", "fmul", "fdiv"))


RAY_CHECKS = """
import inspect, ray
affinity = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy
assert "_spill_on_unavailable" in inspect.signature(affinity).parameters
assert '"_temp_dir"' in inspect.getsource(ray.init)
assert ray._private.utils.get_num_cpus() >= 1
for name in ("start_api_server", "start_monitor", "start_log_monitor"):
    assert callable(getattr(ray._private.node.Node, name))
assert "_global_node.kill_all_processes(" in inspect.getsource(ray.shutdown)
"""


def test_ray_has_the_private_names_that_a_run_uses():
    # Ray reads the environment as it loads, so this process must not load it.
    env = os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    assert subprocess.run([sys.executable, "-c", RAY_CHECKS], env=env, check=False).returncode == 0
