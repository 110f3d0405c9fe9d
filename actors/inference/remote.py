"""An actor's link to an inference server, and what the two send each other over TCP.

An actor opens with the server's key. Each request is then a count and the observations, and each
reply is the weights' version and a row of float32 for each observation: logits, then values.
"""

import socket
import struct
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from zerodojo.games.game import Array, Game
from zerodojo.games.powers import policy_size
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.settings import NetSettings, observer
from zerodojo.store.store import Store

_REQUEST, _REPLY = struct.Struct("<I?"), struct.Struct("<QI")
_CONNECT_SECONDS, _FIRST_PATIENCE, _RETRY_SECONDS = 3.0, 10.0, 0.2
_RETURN_SECONDS = 30.0
"""A connection is made anew this often, which spreads the actors over the servers again."""


class RemoteBackend(Backend):
    """It goes to another server, or waits, when one is lost. `actor` chooses the first to try.

    Each thread that calls it has its own connection.
    """

    def __init__(self, game: Game, net: NetSettings, store: Store, actor: int) -> None:
        self.observe, self._logits = observer(game, net), policy_size(game)
        self._store, self._store_turn, self._actor = store.twin(), threading.Lock(), actor
        self._local, self._patience = threading.local(), _FIRST_PATIENCE
        self.version = self._answered = 0
        """Of the weights that gave the last answer before `refresh`, and the last of all."""

    def refresh(self, newest: int, typical_states: Callable[[], Array]) -> Backend | None:
        """As `OwnNetwork.refresh`, but the actor loads no weights."""
        before, self.version = self.version, self._answered or newest
        return self if self.version != before else None

    def take_news(self) -> dict[str, Any]:
        news = {"backend": "server", "notices": []}
        return news | {"weights_version": self.version, "weights_delay": 0.0}

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        failures = 0
        while True:
            try:
                link = self._link(failures)
                link.settimeout(self._patience)
                send_request(link, observations)
                self._answered, width = _REPLY.unpack(receive(link, _REPLY.size))
                data = receive(link, 4 * len(observations) * width)
                outputs = np.frombuffer(data, np.float32).reshape(-1, width)
                return outputs[:, : self._logits], outputs[:, self._logits :]
            except OSError as error:
                # A server that is only slow must not be asked the same again and again.
                if self._hang_up() and isinstance(error, TimeoutError):
                    self._patience *= 2
                failures += 1
                time.sleep(_RETRY_SECONDS)

    def _link(self, failures: int) -> socket.socket:
        local = self._local
        if time.monotonic() >= getattr(local, "good_until", 0):
            self._hang_up()
            with self._store_turn:
                servers = self._store.get_servers()
            if not servers or not (server := servers[(self._actor + failures) % len(servers)]):
                raise ConnectionError("no server is there yet")
            local.link = socket.create_connection((server.host, server.port), _CONNECT_SECONDS)
            local.good_until = time.monotonic() + _RETURN_SECONDS
            prepare(local.link)
            local.link.sendall(bytes.fromhex(server.key))
        return local.link

    def _hang_up(self) -> bool:
        """Whether there was a connection."""
        link, self._local.good_until = vars(self._local).pop("link", None), 0
        if link:
            link.close()
        return link is not None


def prepare(link: socket.socket) -> None:
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Without it, a peer whose machine is lost would hold its thread for good.
    link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)


def send_request(link: socket.socket, observations: Array) -> None:
    """Planes of stones travel as bits."""
    as_bits = observations.dtype == np.uint8 and observations.max() <= 1
    body = np.packbits(observations) if as_bits else observations
    link.sendall(_REQUEST.pack(len(observations), as_bits) + body.tobytes())


def receive_request(link: socket.socket, like: Array) -> Array:
    """`like` is one observation."""
    count, as_bits = _REQUEST.unpack(receive(link, _REQUEST.size))
    size = count * like.nbytes
    body = np.frombuffer(receive(link, -(-size // 8) if as_bits else size), np.uint8)
    body = np.unpackbits(body, count=size) if as_bits else body
    return body.view(like.dtype).reshape(count, *like.shape)


def send_reply(link: socket.socket, version: int, outputs: Array) -> None:
    link.sendall(_REPLY.pack(version, outputs.shape[1]) + outputs.tobytes())


def receive(link: socket.socket, size: int) -> bytearray:
    rest = memoryview(data := bytearray(size))
    while rest:
        if not (count := link.recv_into(rest)):
            raise ConnectionError("the other side has gone")
        rest = rest[count:]
    return data
