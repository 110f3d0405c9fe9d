"""Fixtures that run the `zerodojo` command."""

import io
import sys
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from tests.cluster_nodes import Nodes
from tests.runs import SMALL, Command
from zerodojo.cli.main import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    # What a command says must not depend on which test happens to compile a kernel.
    monkeypatch.setattr("zerodojo.run.precompiler.say", lambda _: None)

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["zerodojo", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def patient_engine(monkeypatch):
    """Even on a cold cache, an engine in this process waits for its kernels and searches."""
    monkeypatch.setattr("zerodojo.interop.loading.COMPILING", SimpleNamespace(kernels=0))


@pytest.fixture
def refused(cli):
    """Checks for exit status 2 with one short line, and gives that line."""

    def run(*arguments):
        status, out, err = cli(*arguments)
        assert (status, out) == (2, ""), err
        assert len(err.splitlines()) == 1, err
        assert len(err) < 400
        return err

    return run


@pytest.fixture
def start(tmp_path):
    """Starts the command as a process of its own, and ends whatever a test leaves of it."""
    commands = []

    def run(*arguments, **options):
        commands.append(Command(tmp_path, arguments, **options))
        return commands[-1]

    yield run
    for command in commands:
        command.kill_all()


@pytest.fixture
def nodes(request):
    """A test may first set `node_env` on its own item."""
    nodes = Nodes(2, getattr(request.node, "node_env", {}))
    yield nodes
    nodes.close()


@pytest.fixture
def attach(start, nodes, redis_server):
    def run(name, *options):
        cluster = (
            "cluster=attach",
            f"cluster.address={nodes.address}",
            f"replay.url={redis_server.url}",
        )
        return start(
            "train", *SMALL, *cluster, f"run.dir={name}", *options, env=nodes.env, name=name
        )

    return run
