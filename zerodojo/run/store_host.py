"""Chooses a run's store, and opens it for the run itself or for a reader."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from zerodojo.base.errors import InputError
from zerodojo.learner.settings import ReplaySettings
from zerodojo.run.config.stored import stored_url
from zerodojo.run.folder import RunFolder
from zerodojo.run.redis_server import DANGEROUS, URL_FILE, RedisServer, find_server
from zerodojo.run.tracking.terminal import say
from zerodojo.store.backend import StoreAddress, StoreError, malformed, without_password
from zerodojo.store.store import Store

_NO_SERVER = "no redis-server or valkey-server is on the PATH"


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
    if wanted == "redis":
        raise InputError(
            f"the replay needs Redis, but {_NO_SERVER}; install one or set replay.backend=sqlite"
        )
    say(f"The replay uses SQLite, as {_NO_SERVER}.")
    return "sqlite"


@contextmanager
def hosted_store(backend: str, url: str | None, files: Path, run_id: str) -> Iterator[StoreAddress]:
    """With no `url`, a store of the run's own, which is kept in the folder `files`."""
    with ExitStack() as stack:
        if backend == "sqlite":
            files.mkdir(exist_ok=True)
            url = str(files.resolve() / "replay.sqlite")
        elif url is None:
            if not (program := find_server()):
                raise InputError(f"the run's replay is in Redis, but {_NO_SERVER}")
            url = stack.enter_context(RedisServer(program, files, DANGEROUS).kept_alive(say))
        yield StoreAddress(backend, url, run_id)


@contextmanager
def opened_store(folder: RunFolder) -> Iterator[Store]:
    """To read from, whether the run is running or not."""
    folder.require_run()
    url, state, files = stored_url(folder), folder.read_state(), folder.replay
    if state is None or not (url or files.exists()):
        raise no_episodes(folder)
    backend, run_id = state.replay_backend or "redis", state.id_in(url)
    with ExitStack() as stack:
        if not (url or folder.is_running()):
            # A server writes to its files, and the run may be resumed meanwhile.
            copy = stack.enter_context(tempfile.TemporaryDirectory())
            files = shutil.copytree(files, Path(copy, "replay"), copy_function=shutil.copyfile)
            files.chmod(0o700)
        elif not url and backend == "redis":
            if not (files / URL_FILE).exists():
                raise InputError(f"the run in {folder.path} must be stopped to read its episodes")
            url = (files / URL_FILE).read_text()
        address = stack.enter_context(hosted_store(backend, url, files, run_id))
        yield stack.enter_context(closing(Store(address, give_up)))


def shared_store(url: str, run_id: str) -> closing[Store]:
    """For a chore."""
    return closing(Store(StoreAddress("redis", url, run_id), give_up))


def no_episodes(folder: RunFolder) -> InputError:
    return InputError(f"the run in {folder.path} has no episodes in its replay")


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
