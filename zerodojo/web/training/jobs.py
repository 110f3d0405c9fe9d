"""Long work on a run. Each job has a process of its own, so it holds up no tab and can be ended."""

import asyncio
import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import zerodojo
from zerodojo.base.arguments import is_given

MOST_AT_ONCE, MOST_KEPT, MOST_MINUTES = 2, 20, 60
_GRACE_SECONDS = 5
_TOO_LONG = f"it was ended after {MOST_MINUTES} minutes; the command has no such limit"
_PROGRESS = re.compile(r"(?:Played|Measured) ([\d,]+) of ([1-9][\d,]*) \w+\.")


class JobRequest(NamedTuple):
    kind: str
    """`compare`, `tournament` or `export`."""
    options: dict[str, Any]
    labels: dict[str, str]
    """What the page calls the paths in `options`."""

    def relabelled(self, text: str) -> str:
        paths = "|".join(map(re.escape, sorted(self.labels, key=len, reverse=True)))
        return re.sub(paths, lambda path: self.labels[path[0]], text) if paths else text


class Job:
    def __init__(self, run: str, request: JobRequest) -> None:
        suffix = ".onnx" if request.kind == "export" else ".html"
        self.id, self.request, self.started = secrets.token_hex(8), request, time.monotonic()
        self.file = Path(tempfile.mkdtemp(prefix="job-"), f"result{suffix}")
        self.download_name = f"{run.replace('/', '-')}-{request.kind}{suffix}"
        self.progress: tuple[float | None, str] = None, ""
        self.answer: dict[str, Any] | None = None
        """None while it runs. A job that has failed has an `error`."""
        self._ending = ""
        self._process = subprocess.Popen(
            # -P: a user's `random.py` in the working folder must not hide the library's.
            [sys.executable, "-P", "-m", "zerodojo.web.training.worker", request.kind, self.file],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"TMPDIR": str(self.file.parent)},
            start_new_session=True,
        )
        options = request.options | {"trust": is_given("trust")}
        threading.Thread(target=self._follow, args=(options,), daemon=True).start()
        asyncio.get_running_loop().call_later(60 * MOST_MINUTES, self.cancel, _TOO_LONG)

    def cancel(self, why: str = "it was cancelled") -> None:
        """SIGTERM comes first, as it lets the pool of a tournament remove its semaphores."""
        self._ending = why
        self._signal(signal.SIGTERM)
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._signal, signal.SIGKILL)

    def _signal(self, number: int) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)

    def _follow(self, options: dict[str, Any]) -> None:
        last = ""
        with suppress(BrokenPipeError), self._process as process:
            assert process.stdin and process.stdout
            process.stdin.write(f"{json.dumps(options)}\n".encode())
            process.stdin.flush()
            for said in process.stdout:
                last = said.decode(errors="replace").strip()[:300] or last
                if found := _PROGRESS.fullmatch(last):
                    done, total = (int(number.replace(",", "")) for number in found.groups())
                    self.progress = done / total, last
            # Leaving this block closes its input, which would end it.
            process.wait()
        try:
            self.answer = json.loads(self.file.with_suffix(".json").read_bytes())
        except (OSError, ValueError):
            self.answer = {"error": self._ending or f"its process died: {last or 'no cause given'}"}


class JobRegistry(dict[tuple[str, str], Job]):
    """The newest for each run and kind. They are the server's, so every tab sees them."""

    def finished(self, wanted: str) -> Job | None:
        done = (job for job in list(self.values()) if job.answer and job.file.is_file())
        return next((job for job in done if job.id == wanted), None)

    def start(self, run: str, request: JobRequest) -> None:
        running = [key for key, job in self.items() if job.answer is None]
        if (run, request.kind) in running:
            raise zerodojo.InputError("that is already under way")
        if len(running) >= MOST_AT_ONCE:
            others = " and ".join(f"{kind} of {name}" for name, kind in running)
            raise zerodojo.InputError(
                f"at most {MOST_AT_ONCE} jobs run at a time; wait for {others}, or cancel one"
            )
        self._forget((run, request.kind))
        self[run, request.kind] = Job(run, request)
        for key in [key for key, job in self.items() if job.answer][:-MOST_KEPT]:
            self._forget(key)

    def _forget(self, key: tuple[str, str]) -> None:
        if job := self.pop(key, None):
            shutil.rmtree(job.file.parent, ignore_errors=True)
