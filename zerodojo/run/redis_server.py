"""A private Redis for one run: on loopback, with a password, its data in the run folder."""

import contextlib
import ctypes
import functools
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from zerodojo.run.files import write_atomically
from zerodojo.run.signals import shielding_children
from zerodojo.store.backend import StoreError

_START_SECONDS, _STOP_SECONDS = 120, 20
_WATCH_SECONDS, _RETRY_SECONDS = 0.5, 30.0
_PR_SET_PDEATHSIG = 1
DANGEROUS = (
    *("ACL", "CONFIG", "DEBUG", "EVAL", "EVALSHA", "MIGRATE", "MODULE"),
    *("REPLICAOF", "SCRIPT", "SLAVEOF"),
)
"""Redis carries out every command in its file as it starts, and a stranger may have written it."""
URL_FILE = ".url"
"""In its folder, for the owner alone: others read the episodes through it while it runs."""


def find_server() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


def server_settings(address: str, port: int, password: str) -> str:
    # Under `appendfsync everysec`, a slow disk makes Redis reply before it has written.
    # Compressing would take most of the time of each rewrite of its file.
    return f"""
        bind {address}
        port {port}
        requirepass {password}
        appendonly yes
        appendfsync no
        save ""
        rdbcompression no
        maxmemory-policy noeviction
    """


class RedisServer:
    def __init__(self, program: str, folder: Path, lacking: Sequence[str] = ()) -> None:
        self._lacking = lacking
        self._program, self._folder = program, folder
        self._password = secrets.token_hex(16)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"redis://:{self._password}@127.0.0.1:{self.port}"
        folder.mkdir(parents=True, exist_ok=True)
        self._process = self._start()
        write_atomically(folder / URL_FILE, self.url.encode(), mode=0o600)

    @property
    def pid(self) -> int:
        return self._process.pid

    def revive(self) -> bool:
        """Start it again, on the same port and from its own file, if it has died."""
        if self._process.poll() is None:
            return False
        self._process = self._start()
        return True

    @contextlib.contextmanager
    def kept_alive(self, say: Callable[[str], None]) -> Iterator[str]:
        """Gives its URL, and stops it at the end."""

        def keep() -> None:
            while not ended.wait(_WATCH_SECONDS):
                try:
                    if self.revive():
                        say("Redis had died, and was started again from its file.")
                except (StoreError, OSError) as error:
                    say(f"Redis has died: {error}")
                    ended.wait(_RETRY_SECONDS)
            # Here, as the kernel kills a server once the thread that started it has ended.
            self.stop()

        # In a thread, as the driver itself waits for a server that is away.
        ended, keeper = threading.Event(), threading.Thread(target=keep, daemon=True)
        keeper.start()
        try:
            yield self.url
        finally:
            ended.set()
            keeper.join()

    def stop(self) -> None:
        self._process.send_signal(signal.SIGINT)
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        (self._folder / URL_FILE).unlink(missing_ok=True)

    def _start(self) -> "subprocess.Popen[bytes]":
        import redis  # noqa: PLC0415 - a run on SQLite does without it

        settings = server_settings("127.0.0.1", self.port, self._password)
        settings += "".join(f'rename-command {name} ""\n' for name in self._lacking)
        log = self._folder / "redis.log"
        with log.open("wb") as output, shielding_children():
            # The settings go through a pipe, as any user can read a command line.
            # A session of its own keeps Ctrl-C from stopping it before the last checkpoint.
            process = subprocess.Popen(
                [self._program, "-"],
                cwd=self._folder,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=_parent_death_hook(),  # noqa: PLW1509 - one system call, no lock
            )
        assert process.stdin is not None
        with contextlib.suppress(BrokenPipeError), process.stdin:
            process.stdin.write(settings.encode())
        deadline = time.monotonic() + _START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(redis.RedisError), redis.Redis.from_url(self.url) as client:
                client.ping()
                return process
            time.sleep(0.02)
        process.kill()
        process.wait()
        last_words = (log.read_text(errors="replace").strip().splitlines() or ["no output"])[-1]
        remedy = "if its files are damaged, `zerodojo clean` drops the replay and keeps the rest"
        raise StoreError(f"{Path(self._program).name} did not start: {last_words}; {remedy}")


def _parent_death_hook() -> Callable[[], object] | None:
    """On Linux, have the kernel end the server when the run is killed outright."""
    if sys.platform != "linux":
        return None
    return functools.partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, int(signal.SIGKILL))
