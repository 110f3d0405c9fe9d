"""Asks an inference server, and goes to another, or waits, when that one is lost."""

import socket
import threading
import time
from contextlib import suppress

from zerodojo.actors.inference import wire
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import policy_size
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.settings import NetSettings, observer
from zerodojo.store.store import Store

_CONNECT_SECONDS, _FIRST_PATIENCE, _RETRY_SECONDS = 3.0, 10.0, 0.2
_RETURN_SECONDS = 30.0
"""A connection is made anew this often, which spreads the actors over the servers again."""


class RemoteBackend(Backend):
    """Each thread that calls it has its own connection. `actor` chooses the server to try first."""

    def __init__(self, game: Game, net: NetSettings, store: Store, actor: int) -> None:
        self.observe, self._logits = observer(game, net), policy_size(game)
        self._store, self._store_turn, self._actor = store.twin(), threading.Lock(), actor
        self._local, self._patience = threading.local(), _FIRST_PATIENCE
        self.version = 0
        """Of the weights that gave the last answer."""

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        failures = 0
        while True:
            try:
                link = self._link(failures)
                link.settimeout(self._patience)
                wire.send_request(link, observations)
                self.version, outputs = wire.receive_reply(link, len(observations))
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
            wire.prepare(local.link)
            local.link.sendall(bytes.fromhex(server.key))
        return local.link

    def _hang_up(self) -> bool:
        """Whether there was a connection."""
        link, self._local.good_until = vars(self._local).pop("link", None), 0
        if link:
            with suppress(OSError):
                link.close()
        return link is not None
