"""Chooses a run's store, and keeps it open for as long as the run lasts."""

from collections.abc import Callable
from pathlib import Path

from games.errors import InputError
from learner.replay.backend import StoreAddress, StoreError
from learner.replay.redis_backend import RedisBackend
from learner.replay.settings import ReplaySettings
from zerodojo.config.loading import without_password
from zerodojo.run.redis_server import RedisServer, find_server


def choose_backend(
    settings: ReplaySettings, earlier: str | None, say: Callable[[str], None]
) -> str:
    """`redis` or `sqlite`, refusing what cannot work. With `auto` a run keeps `earlier`."""
    if settings.url is not None:
        _check_server(settings.url)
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

    def __init__(self, backend: str, url: str | None, folder: Path, run_id: str) -> None:
        self.server: RedisServer | None = None
        if backend == "sqlite":
            folder.mkdir(exist_ok=True)
            url = str(folder.resolve() / "replay.sqlite")
        elif url is None:
            self.server = RedisServer(find_server() or "redis-server", folder)
            url = self.server.url
        self.address = StoreAddress(backend, url, run_id)

    def close(self) -> None:
        if self.server:
            self.server.stop()


def _check_server(url: str) -> None:
    where = f"replay.url {without_password(url)}"
    try:
        backend = RedisBackend(url, "check", retries=1)
        policy = backend.eviction_policy()
        backend.close()
    except (StoreError, ValueError, TypeError) as error:
        raise InputError(f"{where} cannot be used. {error}") from None
    if policy != "noeviction":
        raise InputError(
            f"{where} would drop episodes: its maxmemory-policy is {policy}, not noeviction"
        )
