"""Kernels on disk, seen from new processes."""

import os
import subprocess
import sys

import pytest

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
print(twice(), "loaded" if twice.stats.cache_hits else "compiled")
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
    assert len(list(toy.glob("__pycache__/*"))) == files == 4


def test_kernels_run_where_no_folder_can_be_written(toy):
    # Permissions do not stop root, but a file in the place of a folder does.
    (blocked := toy / "__pycache__").touch()
    assert run(toy, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "2 compiled"
