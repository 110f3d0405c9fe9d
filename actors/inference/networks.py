"""Where a process gets its network: from the newest weights, or from an inference server."""

import time
from collections.abc import Callable
from typing import Any, Protocol

from zerodojo.actors.inference.chooser import BackendChooser
from zerodojo.actors.inference.remote_backend import RemoteBackend
from zerodojo.base.plugins import Plugin
from zerodojo.games.game import Array
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel

CALIBRATION_STATES = 64
FetchWeights = Callable[[int], tuple[int, bytes]]
"""Given the version that is out, it gives that or a later one, and its model."""


class Network(Protocol):
    version: int
    """Of the weights in use; 0 before the first."""

    def refresh(self, newest: int, typical_states: Callable[[], Array]) -> Backend | None:
        """The back end to use from now on, if its answers have changed."""

    def take_news(self) -> dict[str, Any]:
        """For the driver: `backend`, `weights_version`, `weights_delay` and `notices`."""


class OwnNetwork:
    def __init__(self, chooser: BackendChooser, fetch: FetchWeights, code: Plugin | None) -> None:
        self._chooser, self._fetch, self._code = chooser, fetch, code
        self.version, self._delay = 0, 0.0

    def refresh(self, newest: int, typical_states: Callable[[], Array]) -> Backend | None:
        if newest in (0, self.version):
            return None
        is_update = self.version > 0
        self.version, data = self._fetch(newest)
        model = StoredModel.from_bytes(data, self._code)
        backend = self._chooser.load(model, typical_states())
        if is_update:
            now = time.time()
            self._delay = max(self._delay, now - model.info.get("published_at", now))
        return backend

    def take_news(self) -> dict[str, Any]:
        chooser = self._chooser
        news = _news(chooser.name, self.version, self._delay, chooser.notices)
        self._delay, chooser.notices = 0.0, []
        return news


class SharedNetwork:
    """The actor loads no weights at all."""

    def __init__(self, backend: RemoteBackend) -> None:
        self._backend, self.version = backend, 0

    def refresh(self, newest: int, typical_states: Callable[[], Array]) -> Backend | None:
        before, self.version = self.version, self._backend.version or newest
        return self._backend if self.version != before else None

    def take_news(self) -> dict[str, Any]:
        return _news("server", self.version, 0.0, [])


def _news(backend: str, version: int, delay: float, notices: list[str]) -> dict[str, Any]:
    return {
        "backend": backend,
        "weights_version": version,
        "weights_delay": delay,
        "notices": notices,
    }
