"""Runs one network for many actors, and joins their requests into large batches."""

import secrets
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import numpy as np

from zerodojo.actors.inference import remote
from zerodojo.actors.inference.chooser import CALIBRATION_STATES, LocalNetwork
from zerodojo.base.timing import Every, WorkCounters
from zerodojo.games.game import Array, Game
from zerodojo.games.play.moves import typical_states
from zerodojo.learner.nets.backend import Backend
from zerodojo.store.store import ServerAddress, Store

_RUNNERS = 2
"""One gathers and encodes its batch while the card works on the other's."""
_POLL_SECONDS, _GREETING_SECONDS = 0.1, 10.0
_Request = tuple[Array, Future[tuple[int, Array]]]


class InferenceServer:
    """It listens on `host`, and tells the actors where through the store.

    A thread for each connection receives and replies, so a stalled actor holds up no other.
    """

    def __init__(
        self, game: Game, network: LocalNetwork, store: Store, host: str, max_batch: int, index: int
    ) -> None:
        self._network, self._store, self._index = network, store, index
        self._host, self._max_batch = host, max_batch
        self._states = typical_states(game, CALIBRATION_STATES, np.random.default_rng(index))
        self._key = secrets.token_bytes(32)
        self._requests: deque[_Request] = deque()
        self._arrival = threading.Condition()
        self._faults: SimpleQueue[Exception] = SimpleQueue()
        self._current: tuple[int, Backend] | None = None
        self._tally, self._working, self._since = WorkCounters(), 0, time.monotonic()

    def run(self) -> None:
        """Serve until the driver says stop. New weights load here, while the old ones serve."""
        report, cpu = Every(1.0), time.process_time()
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        with socket.create_server((self._host, 0), family=family, backlog=1024) as listener:
            while not (signals := self._store.signals()).control.stop:
                if backend := self._network.refresh(signals.weights_version, lambda: self._states):
                    is_first, self._current = not self._current, (self._network.version, backend)
                    if is_first:
                        self._open(listener, backend.observe(self._states)[0])
                if not self._faults.empty():
                    raise self._faults.get()
                if report.due():
                    self._report(-cpu + (cpu := time.process_time()))
                time.sleep(_POLL_SECONDS)

    def _open(self, listener: socket.socket, like: Array) -> None:
        for _ in range(_RUNNERS):
            self._in_thread(self._run_batches)
        self._in_thread(self._accept, listener, like)
        address = ServerAddress(self._host, listener.getsockname()[1], self._key.hex())
        self._store.put_server(self._index, address)

    def _in_thread(self, work: Callable[..., None], *arguments: Any) -> None:
        def reporting_faults() -> None:
            try:
                work(*arguments)
            except Exception as error:  # noqa: BLE001 - `run` raises it
                self._faults.put(error)

        threading.Thread(target=reporting_faults, daemon=True).start()

    def _accept(self, listener: socket.socket, like: Array) -> None:
        while True:
            with suppress(ConnectionError):
                self._in_thread(self._attend, listener.accept()[0], like)

    def _attend(self, link: socket.socket, like: Array) -> None:
        with link, suppress(OSError):
            remote.prepare(link)
            link.settimeout(_GREETING_SECONDS)
            if not secrets.compare_digest(remote.receive(link, len(self._key)), self._key):
                return
            link.settimeout(None)
            while True:
                request: _Request = remote.receive_request(link, like), Future()
                with self._arrival:
                    self._requests.append(request)
                    self._arrival.notify()
                remote.send_reply(link, *request[1].result())

    def _run_batches(self) -> None:
        while True:
            requests = self._take_batch()
            assert self._current is not None
            version, backend = self._current
            observations = np.concatenate([rows for rows, _ in requests])
            outputs = np.concatenate(backend(observations), axis=1, dtype=np.float32)
            with self._arrival:
                self._count_work(-1)
                self._tally.add(served=len(outputs), served_batches=1)
            for rows, reply in requests:
                reply.set_result((version, outputs[: len(rows)]))
                outputs = outputs[len(rows) :]

    def _take_batch(self) -> list[_Request]:
        """All that waits, up to `max_batch` rows. A request is never split."""
        with self._arrival:
            self._arrival.wait_for(lambda: self._requests)
            batch = [self._requests.popleft()]
            rows = len(batch[0][0])
            while self._requests and (rows := rows + len(self._requests[0][0])) <= self._max_batch:
                batch.append(self._requests.popleft())
            self._count_work(+1)
            return batch

    def _count_work(self, change: int) -> None:
        now = time.monotonic()
        spent, self._since = now - self._since, now
        self._tally.add(server_seconds=spent, server_busy=spent * bool(self._working))
        self._working += change

    def _report(self, cpu_seconds: float) -> None:
        with self._arrival:
            self._count_work(0)
            totals = self._tally.take() | {"inference_cpu": cpu_seconds}
        self._store.add_event("server", totals=totals, **self._network.take_news())
