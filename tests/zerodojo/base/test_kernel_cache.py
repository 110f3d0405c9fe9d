"""Kernels on disk, seen from new processes."""

import os
import subprocess
import sys
from contextlib import ExitStack
from types import FunctionType

import numba
import pytest

from zerodojo.base import jit, kernel_cache

MODULES = {
    "__init__": "",
    "sizes": "SIZE = 1\n",
    "callee": """
from zerodojo.base.jit import inner_kernel
from . import sizes
@inner_kernel
def size():
    return sizes.SIZE
""",
    "caller": """
from zerodojo.base.jit import kernel
from toy.callee import (
    size,
)
@kernel
def twice():
    return 2 * size()
""",
    "unrelated": "",
}
PROGRAM = """
import toy.unrelated
from toy.caller import twice
print(twice(), "loaded" if twice.executable.stats.cache_hits else "compiled")
"""


@pytest.fixture
def toy(tmp_path):
    (folder := tmp_path / "toy").mkdir()
    for name, source in MODULES.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def run(toy, **variables):
    env = os.environ | {"NUMBA_CACHE_DIR": ""} | variables
    command = sys.executable, "-B", "-c", PROGRAM
    return subprocess.check_output(command, cwd=toy.parent, env=env, text=True).strip()


def test_a_kernel_is_compiled_again_only_when_a_source_that_reaches_it_changes(toy):
    assert run(toy) == "2 compiled"
    files = len(list(toy.glob("__pycache__/*")))
    (toy / "unrelated.py").write_text("CHANGED = True\n")
    assert run(toy) == "2 loaded"
    (toy / "sizes.py").write_text("SIZE = 4\n")
    assert run(toy) == "8 compiled"
    assert len(list(toy.glob("__pycache__/*"))) == files


def test_kernels_run_where_no_folder_can_be_written(toy):
    # Permissions do not stop root, but a file in the place of a folder does.
    (blocked := toy / "__pycache__").touch()
    assert run(toy, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "2 compiled"


SLOW = """
import os, sys
from numba.extending import overload
from zerodojo.base.jit import kernel
def pause(): ...
@overload(pause)
def _pause():
    if "PAUSES" in os.environ:
        print("compiling", flush=True)
        sys.stdin.readline()
    return lambda: None
@kernel
def same(number):
    pause()
    return number
"""
ASKING = """
from toy.slow import same
from zerodojo.base.timing import COMPILING
with COMPILING.reported(lambda _: print("waiting", flush=True), 0.05):
    result = same({})
print(result, "loaded" if same.executable.stats.cache_hits else "compiled")
"""


@pytest.fixture
def start(toy):
    (toy / "slow.py").write_text(SLOW)
    with ExitStack() as stack:

        def started(argument, until, **variables):
            command = sys.executable, "-B", "-c", ASKING.format(argument)
            env = os.environ | {"NUMBA_CACHE_DIR": ""} | variables
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            process = stack.enter_context(
                subprocess.Popen(command, cwd=toy.parent, env=env, **pipes)
            )
            stack.callback(process.kill)
            assert any(until in line for line in process.stdout)
            return process

        yield started


def test_a_process_waits_only_for_the_kernel_that_another_is_compiling(start):
    first = start(1, "compiling", PAUSES="1")
    second = start(2, "waiting")
    start(0.5, "0.5 compiled")
    assert "1 compiled" in first.communicate("\n")[0]
    assert "2 loaded" in second.communicate()[0]


def test_a_process_that_is_killed_as_it_compiles_leaves_no_lock(start):
    first, second = start(1, "compiling", PAUSES="1"), start(2, "waiting")
    first.kill()
    assert "2 compiled" in second.communicate(timeout=kernel_cache._PATIENCE_SECONDS / 2)[0]


STEP = None


def added(number):
    return number + STEP


def stepping(step):
    function = FunctionType(added.__code__, globals() | {"STEP": step})
    function.__qualname__ = f"added__{step}"
    return jit.kernel(function)


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    yield tmp_path
    monkeypatch.undo()
    numba.config.reload_config()


def is_loaded(step):
    kernel = stepping(step)
    assert kernel(1) == 1 + step
    return bool(kernel.executable.stats.cache_hits)


def test_a_full_folder_loses_the_kernels_that_have_gone_unused_for_longest(folder, monkeypatch):
    assert [is_loaded(step) for step in (1, 2)] == [False, False]
    files = [file for file in folder.rglob("*") if file.is_file()]
    for file in files:
        os.utime(file, (0, 0))
    earlier = {file: file.stat().st_size for file in files}
    assert is_loaded(1)
    used = sum(size for file, size in earlier.items() if file.stat().st_mtime)
    monkeypatch.setattr(kernel_cache, "FOLDER_BYTES", used)
    kernel_cache._trim.cache_clear()
    assert [is_loaded(step) for step in (3, 1, 2)] == [False, True, False]


def test_a_processor_with_other_vectors_does_not_load_this_ones_kernels(folder, monkeypatch):
    assert [is_loaded(4), is_loaded(4)] == [False, True]
    monkeypatch.setattr(kernel_cache, "TILE", 2)
    assert not is_loaded(4)


@pytest.mark.parametrize("part", ["processor", "llvmlite", "numpy", "NUMBA_BOUNDSCHECK"])
def test_another_compiler_does_not_load_this_ones_kernels(folder, monkeypatch, part):
    assert [is_loaded(5), is_loaded(5)] == [False, True]
    if part == "processor":
        codegen = kernel_cache.cpu_target.target_context.codegen()
        monkeypatch.setattr(codegen, "magic_tuple", lambda: ("another",))
    elif part.startswith("NUMBA"):
        monkeypatch.setenv(part, "1")
        numba.config.reload_config()
    else:
        monkeypatch.setattr(f"{part}.__version__", "9.9.9")
    assert not is_loaded(5)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_files_that_were_cut_short_are_replaced(folder, suffix, share):
    assert not is_loaded(6)
    for file in folder.rglob(f"*.{suffix}"):
        os.truncate(file, int(share * file.stat().st_size))
    assert [is_loaded(6), is_loaded(6)] == [False, True]


def test_processes_that_save_two_signatures_at_once_each_keep_their_own(start):
    both = [start(number, "compiling", PAUSES="1") for number in (3, 0.25)]
    for process in both:
        print(file=process.stdin, flush=True)
    assert [process.wait() for process in both] == [0, 0]
    start(7, "7 loaded")
    start(0.75, "0.75 loaded")
