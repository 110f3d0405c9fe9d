"""Chooses a run's store, and keeps it open for as long as the run lasts."""

import threading
from collections.abc import Callable
from pathlib import Path

from zerodojo.base.errors import InputError
from zerodojo.learner.replay.settings import ReplaySettings
from zerodojo.run.redis_server import DANGEROUS, RedisServer, find_server
from zerodojo.store.backend import StoreAddress, StoreError
from zerodojo.store.urls import malformed, without_password

SQLITE_FILE = "replay.sqlite"
_WATCH_SECONDS, _RETRY_SECONDS = 0.5, 30.0


def choose_backend(
    settings: ReplaySettings, earlier: str | None, say: Callable[[str], None]
) -> str:
    """`redis` or `sqlite`, refusing what cannot work. With `auto` a run keeps `earlier`."""
    if settings.url is not None:
        _check_server(settings.url, settings.max_mb)
        return "redis"
    wanted = (earlier or "auto") if settings.backend == "auto" else settings.backend
    if wanted == "sqlite" or find_server():
        return "sqlite" if wanted == "sqlite" else "redis"
    missing = "no redis-server or valkey-server is on the PATH"
    if wanted == "redis":
        raise InputError(
            f"the replay needs Redis, but {missing}; install one or set replay.backend=sqlite"
        )
    say(f"The replay uses SQLite, as {missing}.")
    return "sqlite"


class StoreHost:
    """Starts the private server, if the run needs one. `folder` holds a local store's files."""

    def __init__(
        self, backend: str, url: str | None, folder: Path, run_id: str, say: Callable[[str], None]
    ) -> None:
        self._server: RedisServer | None = None
        self._closed, self._turn = threading.Event(), threading.Lock()
        if backend == "sqlite":
            folder.mkdir(exist_ok=True)
            url = str(folder.resolve() / SQLITE_FILE)
        elif url is None:
            self._server = RedisServer(find_server() or "redis-server", folder, DANGEROUS)
            url = self._server.url
            # In a thread, as the driver itself waits for a server that is away.
            threading.Thread(target=self._keep_alive, args=(self._server, say), daemon=True).start()
        self.address = StoreAddress(backend, url, run_id)

    def close(self) -> None:
        with self._turn:
            if self._server:
                self._server.stop()
            self._closed.set()

    def _keep_alive(self, server: RedisServer, say: Callable[[str], None]) -> None:
        pause = _WATCH_SECONDS
        while not self._closed.wait(pause):
            with self._turn:
                try:
                    if not self._closed.is_set() and server.revive():
                        say("Redis had died, and was started again from its file.")
                    pause = _WATCH_SECONDS
                except (StoreError, OSError) as error:
                    say(f"Redis has died: {error}")
                    pause = _RETRY_SECONDS


def give_up(_seconds: float, cause: Exception) -> None:
    """For a check or a chore, which should not wait for a server that is away."""
    raise StoreError(f"Redis: {cause}")


def _check_server(url: str, replay_mb: float) -> None:
    from zerodojo.store.redis_backend import RedisBackend  # noqa: PLC0415 - SQLite needs none of it

    where = f"replay.url {without_password(url)}"
    try:
        backend = RedisBackend(url, "check", give_up)
        fault, limit_mb = backend.unsafe_setting(), backend.memory_limit() / 2**20
        # A replica refuses any write, and Redis Cluster one to two keys.
        backend.erase(["episodes", "events"])
        backend.close()
    except StoreError as error:
        raise InputError(f"{where} cannot be used. {error}") from None
    except (ValueError, TypeError):
        raise malformed("replay.url") from None
    if fault:
        raise InputError(f"{where} would drop episodes: {fault}")
    if 0 < limit_mb <= replay_mb:
        raise InputError(
            f"{where} has a maxmemory of {limit_mb:,.0f} MB; lower replay.max_mb, {replay_mb:,.0f}"
        )
