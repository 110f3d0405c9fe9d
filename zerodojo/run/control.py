"""Runs that outlive the terminal: starting one, stopping one, and dropping its replay."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from zerodojo.base.arguments import as_flags
from zerodojo.base.errors import InputError, RunFailed
from zerodojo.run.config.stored import stored_url
from zerodojo.run.folder import LOG_FILE, RunFolder
from zerodojo.run.store_host import shared_store
from zerodojo.run.tracking.terminal import say
from zerodojo.run.trust import require_no_links
from zerodojo.store.backend import without_password

_POLL_SECONDS, _STOP_SECONDS = 0.1, 300
_START_PIPE, _ARGUMENTS_ON_STDIN = "ZERODOJO_START_PIPE", "ZERODOJO_ARGUMENTS_ON_STDIN"


def detach(arguments: Sequence[str], folder: Path) -> int:
    """Start the command in a session of its own. Gives its process id once it is under way."""
    arguments = [arguments[0], *as_flags(), *arguments[1:]]
    require_no_links(folder)
    made = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / LOG_FILE
    reading, writing = os.pipe()
    with path.open("ab") as log, open(reading, "rb", buffering=0) as pipe:
        start = log.tell()
        with open(writing, "wb"):
            process = subprocess.Popen(
                # -P: a user's `random.py` in the working folder must not hide the library's.
                [sys.executable, "-P", "-m", "zerodojo", *map(without_password, arguments)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=os.environ | {_START_PIPE: str(writing), _ARGUMENTS_ON_STDIN: "1"},
                pass_fds=[writing],
                start_new_session=True,
            )
        assert process.stdin is not None
        # Any user can read a command line, so the one above is only for show.
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(json.dumps(arguments).encode())
        if pipe.read(1):
            return process.pid
    status = process.wait()
    said = path.read_bytes()[start:].decode(errors="replace")
    if made and status == 2:
        shutil.rmtree(folder)
    cause = (said.strip().splitlines() or ["the run died"])[-1].removeprefix("error: ")
    raise (InputError if status == 2 else RunFailed)(cause)


def hide_passwords() -> None:
    """Take any that were typed out of this process's command line, which any user can read."""
    if (shown := [*map(without_password, sys.orig_argv)]) != sys.orig_argv:
        # Else it would overwrite the environment as others see it, by which they find our children.
        os.environ.setdefault("SPT_NOENV", "1")
        from setproctitle import setproctitle  # noqa: PLC0415 - reads that as it loads

        setproctitle(" ".join(shown))


def report_start() -> None:
    """Tell the process that waits in `detach`, if there is one, that the run is under way."""
    if number := os.environ.pop(_START_PIPE, None):
        with suppress(OSError), open(int(number), "wb") as pipe:
            pipe.write(b"1")


def stop(path: Path) -> None:
    """Through a file, which reaches a run in another container. Waits until the run has saved."""
    numbered = [RunFolder(run) for run in path.glob("[0-9]*")]
    if not (running := [run for run in (RunFolder(path), *numbered) if run.is_running()]):
        if not numbered:
            RunFolder(path).require_run()
        raise InputError(f"the run in {path} is not running")
    for folder in running:
        folder.stop_file.touch()
    deadline = time.monotonic() + _STOP_SECONDS
    while any(folder.is_running() for folder in running):
        if time.monotonic() > deadline:
            raise RunFailed(f"the run has not stopped within {_STOP_SECONDS} s, but it is asked to")
        time.sleep(_POLL_SECONDS)


def clean(path: Path) -> None:
    """Drop a run's replay, from its folder or from a shared Redis. It can still be resumed."""
    folder = RunFolder(path)
    folder.require_run()
    with folder.locked():
        state, url = folder.read_state(), stored_url(folder)
        if state and folder.claim(state):
            folder.write_state(state)
            if url:
                say(f"{path} is a copy of a run's folder, so the original's replay stays in Redis.")
        elif state and url:
            with shared_store(url, state.run_id) as store:
                store.erase()
        if folder.replay.exists():
            shutil.rmtree(folder.replay)
