"""Keeps the API's work off the event loop, which all tabs share, and reports what it refuses."""

import asyncio
import functools
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import ParamSpec, TypeVar

from nicegui import Client, ui

import zerodojo

P = ParamSpec("P")
T = TypeVar("T")

_THREAD_NAME = "thinking"
_CATCH_UP_SECONDS = 10
_loading = threading.Lock()


async def think(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Each call has its own thread: in a pool, long searches could take every place."""
    result = Future[T]()
    result.set_running_or_notify_cancel()

    def work() -> None:
        try:
            with _loading:
                _load_api()
            result.set_result(function(*args, **kwargs))
        except Exception as error:  # noqa: BLE001 - raised again where it is awaited
            result.set_exception(error)

    threading.Thread(
        target=copy_context().run, args=(work,), name=_THREAD_NAME, daemon=True
    ).start()
    return await asyncio.wrap_future(result)


class WorkQueue:
    """Runs one call at a time. A search cannot be called off, so they would otherwise pile up."""

    def __init__(self) -> None:
        self._busy = threading.Lock()

    async def think(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        caller = asyncio.current_task()

        def work() -> T:
            with self._busy:
                if caller and caller.done():
                    raise RuntimeError("it was cancelled while it waited")
                return function(*args, **kwargs)

        return await think(work)


async def caught_up(client: Client) -> None:
    """Waits for the browser. A slow one would otherwise fall ever further behind a steady flow."""
    if client.has_socket_connection:
        with suppress(TimeoutError):
            await client.run_javascript("0", timeout=_CATCH_UP_SECONDS)


def is_thinking() -> bool:
    return any(thread.name == _THREAD_NAME for thread in threading.enumerate())


async def api_loaded() -> None:
    """After this, naming a part of the API no longer holds up the loop with an import."""
    if not _load_api.cache_info().currsize:
        await think(lambda: None)


@functools.cache
def _load_api() -> None:
    """Once, in one thread: Numba's circular imports do not survive two at a time."""
    for name in ("Run", "solve", "analyze"):
        getattr(zerodojo, name)


@contextmanager
def refusals_to(show: Callable[[str], object]) -> Iterator[None]:
    try:
        yield
    except (zerodojo.InputError, zerodojo.RunFailed) as error:
        show(sentence(str(error)))
    except OSError as error:
        show(sentence(f"{error.filename}: {error.strerror}" if error.filename else str(error)))


def explained(handler: Callable[P, Awaitable[None]]) -> Callable[P, Awaitable[None]]:
    """A handler whose refusals become a message on the page. It starts once the API is loaded."""

    @functools.wraps(handler)
    async def handle(*args: P.args, **kwargs: P.kwargs) -> None:
        with refusals_to(complain):
            await api_loaded()
            await handler(*args, **kwargs)

    return handle


def complain(message: str) -> None:
    ui.notify(message, type="negative", multi_line=True, close_button="OK", timeout=10_000)


def sentence(text: str) -> str:
    """A key or a file's name at the start keeps its case."""
    is_word = text.partition(" ")[0].isalpha()
    return (text[:1].upper() + text[1:] if is_word else text).rstrip(".") + "."
