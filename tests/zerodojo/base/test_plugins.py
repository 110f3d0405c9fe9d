"""The loader of users' code."""

import pickle
import shutil
from abc import ABC, abstractmethod

import pytest

from zerodojo import InputError
from zerodojo.base.faults import own_fault
from zerodojo.base.plugins import Plugin, is_plugin


class Part(ABC):
    @abstractmethod
    def work(self, amount): ...


PART = f"""from {__name__} import Part
class Mine(Part):
    def __init__(self, start, step=1):
        self.start, self.step = start, step
    def work(self, amount):
        return self.start + self.step // amount
"""


def make(path, **params):
    return Plugin.find("part", str(path)).make(Part, 10, params=params)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "my part").mkdir()
    (folder / "__init__.py").write_text("from .inner.mine import Mine\n")
    (folder / "inner").mkdir()
    (folder / "inner" / "mine.py").write_text(f"{PART}from ..sizes import SIZE\nMine.size = SIZE\n")
    (folder / "sizes.py").write_text("SIZE = 3\n")
    (folder / ".git").write_text("not code")
    return folder


def test_a_file_is_built_with_its_parameters(tmp_path):
    (path := tmp_path / "part.py").write_text(PART)
    assert (make(path).work(1), make(f"{path}:Mine", step=6).work(2)) == (11, 13)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("class Mine(Part):", "class Mine(Part)", ", line 2: expected ':'"),
        ("= start, step", "= start, step + ''", ", line 4: TypeError: unsupported"),
        ("= start, step", "= exit(3)", ", line 4: SystemExit"),
        ("start, step=1", "start", ", line 2: .* unexpected keyword argument 'step'"),
        ("step=1", "step, more", ", line 2: .* missing a required argument: 'more'"),
        ("def work", "def rest", ", line 2: the part needs the methods work"),
        ("self, amount", "self", r", line 5: work must take \(self, amount\)"),
        ("(Part)", "", ": it defines no subclass"),
        ("class Mine", "class Other(Part): ...\nclass Mine", r": .* parts \(Mine, Other\)"),
        ("class", "#" * 2**20, ": a part is a file of at most 1 MB"),
        ("class", "\0", ".*null bytes"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_fault_is_told_with_its_file_and_line(tmp_path, old, new, cause):
    (path := tmp_path / "part.py").write_text(PART.replace(old, new))
    with pytest.raises(InputError, match=f"^{path}{cause}"):
        make(path, step=2)


def test_a_folder_is_read_again_once_any_module_has_changed(folder):
    assert make(folder).size == 3
    (folder / "sizes.py").write_text("SIZE = 4\n")
    assert make(f"{folder}:Mine").size == 4
    (folder / "sizes.py").write_text("\nSIZE = = 4\n")
    with pytest.raises(InputError, match=f"^{folder}/sizes.py, line 2: invalid syntax"):
        make(folder)
    (folder / "table").write_bytes(bytes(16 * 2**20))
    with pytest.raises(InputError, match="at most 16 MB"):
        make(folder)


def test_a_folder_runs_and_is_blamed_where_it_does_not_exist(folder):
    (folder / "sizes.py").write_text("SIZE = 5\n")
    sent = pickle.dumps(Plugin.find("part", str(folder)))
    shutil.rmtree(folder)
    part = pickle.loads(sent).make(Part, 10)
    assert part.size == 5
    with pytest.raises(ZeroDivisionError) as caught:
        part.work(0)
    assert own_fault(caught.value).startswith(f"{folder}/inner/mine.py, line 6: ZeroDivision")
    assert own_fault(ValueError()) is None


def test_a_copy_is_the_same_code_under_another_name(folder, tmp_path):
    (file := tmp_path / "part.py").write_text(PART)
    for name, copied in ((str(folder), "kept"), (f"{file}:Mine", "kept.py:Mine")):
        plugin = Plugin.find("part", name)
        copy = plugin.copy_to(tmp_path / "run" / "kept")
        assert copy.name == f"{tmp_path}/run/{copied}"
        assert Plugin.find("part", copy.name).digest == plugin.digest
    assert not (tmp_path / "run" / "kept" / ".git").exists()


def test_a_package_registers_an_entry_point(tmp_path, monkeypatch):
    (info := tmp_path / "parts-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: parts\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[zerodojo.parts]\nmine = installed_part:Mine\n")
    (tmp_path / "installed_part.py").write_text(PART)
    monkeypatch.syspath_prepend(tmp_path)
    assert [is_plugin("part", name) for name in ("mine", "yours", "")] == [True, False, False]
    assert make("mine", step=4).work(2) == 12
    with pytest.raises(InputError, match=r"installed_part\.py, line 2: .* 'size'"):
        make("mine", size=1)
    with pytest.raises(InputError, match=r"'yours' is not a \.py file"):
        make("yours")
