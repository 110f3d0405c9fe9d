"""Real `zerodojo` processes, for the tests that need them."""

import json
import os
import secrets
import subprocess
import sys
import textwrap
from contextlib import suppress

import psutil
from tensorboardX.proto.event_pb2 import Event

from tests.support import ROOT, wait_for
from zerodojo.run.config.experiment import Experiment
from zerodojo.run.sweeps import Sweep
from zerodojo.run.tracking.metrics import read_rows

SMALL = (
    "game=connect4_conv",
    "net=conv",
    "net.blocks=1",
    "net.width=16",
    "actors.games=64",
    "search.simulations=8",
    "inference.backend=onnx",
    "learner.batch_size=32",
    "learner.publish_seconds=0.5",
    "learner.checkpoint_seconds=1",
    "replay.min_positions=100",
    "run.log_seconds=0.5",
    "evaluation.games=0",
    "evaluation.final_games=0",
    "wandb.mode=disabled",
)
SMALL_BUT_THE_NET = (
    "game=connect4",
    *(one for one in SMALL if not one.startswith(("game", "net", "inference"))),
)
COUNTING_CALLBACK = """
import numpy, zerodojo

class Counting(zerodojo.Callback):
    rows = 0

    def on_metrics(self, run, row):
        self.rows += 1
        run.log({"own/rows": numpy.int32(self.rows)})
        if row["steps"] > 20 and self.rows > 1:
            print("a callback prints")
            run.stop()
        row.clear()

    def on_checkpoint(self, run, path):
        run.log({"own/saved": zerodojo.load(path).info["steps"]})
"""
_MARK = "ZERODOJO_TEST_MARK"


class Command:
    """Every process that it starts inherits a mark, by which even an orphan can be found."""

    def __init__(self, folder, arguments, env=None, prefix=(), name="run"):
        self.run_dir = folder / name
        self._mark = secrets.token_hex(8)
        self._out, self._err = folder / f"{self._mark}.out", folder / f"{self._mark}.err"
        self._seen = set()
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [*prefix, sys.executable, "-m", "zerodojo", *map(str, arguments)],
                cwd=folder,
                env=os.environ | {_MARK: self._mark} | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return self._err.read_text()

    def family(self):
        """Its live processes. Those that rename themselves hide the mark, so ask while it runs."""
        with suppress(psutil.NoSuchProcess):
            if self.process.poll() is None:
                self._seen.update(psutil.Process(self.process.pid).children(recursive=True))
        alive = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                ours = process in self._seen or process.environ().get(_MARK) == self._mark
                if ours and process.status() != psutil.STATUS_ZOMBIE:
                    alive.append(process)
        return alive

    def named(self, title):
        found = []
        for process in self.family():
            with suppress(psutil.Error):
                if title in " ".join(process.cmdline()[:1]):
                    found.append(process)
        return found

    def the(self, title):
        """Its one process with this in its title, once there is one."""
        (process,) = self.wait_until(lambda: self.named(title), title)
        return process

    def wait_to_say(self, text):
        self.wait_until(lambda: text in self.err, repr(text))

    def rows(self):
        return [row for row in read_rows(self.run_dir / "metrics.jsonl") if "episodes" in row]

    def summary(self):
        path = self.run_dir / "summary.json"
        return json.loads(path.read_text()) if path.exists() else {}

    def latest(self, key):
        rows = [row for row in read_rows(self.run_dir / "metrics.jsonl") if key in row]
        return rows[-1][key] if rows else 0

    def wait_until(self, condition, what, seconds=120):
        def holds():
            result = condition()
            assert result or self.process.poll() is None, self.err[-2000:]
            return result

        return wait_for(holds, what, seconds)

    def wait_for_more(self, key, amount, seconds=120):
        target = self.latest(key) + amount
        self.wait_until(lambda: self.latest(key) >= target, f"{amount} more {key}", seconds)
        self.family()

    def finish(self, status=0):
        assert self.process.wait(240) == status, self.err[-2000:]
        assert "Traceback" not in self.err
        return self

    def stop(self):
        self.process.terminate()
        return self.finish()

    def kill_all(self):
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()


def swept_runs(overrides, **options):
    return Sweep(Experiment(overrides, **options)).runs


def tensorboard_scalars(run_dir):
    """By name and step."""
    (events,) = (run_dir / "tensorboard").iterdir()
    data, scalars = events.read_bytes(), {}
    while data:
        length = int.from_bytes(data[:8], "little")
        event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
        scalars |= {(value.tag, event.step): value.simple_value for value in event.summary.value}
    return scalars


def injected(folder, code):
    """An environment in which every Python process first runs `code`."""
    (site := folder / "injected").mkdir(exist_ok=True)
    (site / "sitecustomize.py").write_text(textwrap.dedent(code))
    return {"PYTHONPATH": os.pathsep.join([str(site), str(ROOT)])}
