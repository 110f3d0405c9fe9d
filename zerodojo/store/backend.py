"""The few operations that a store must offer: append-only logs, and tables of bytes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from zerodojo.base.errors import RunFailed


class StoreError(RunFailed):
    """The store cannot be reached, or refuses a command."""


OnOutage = Callable[[float, Exception], None]
"""Told, before each new try, for how many seconds the store has been away. Raises to give up."""


def keep_waiting(_seconds: float, _cause: Exception) -> None:
    """For actors and the learner: it is the driver that decides when to give up."""


@dataclass(frozen=True)
class StoreAddress:
    """Enough for any process to open a run's store."""

    backend: str
    location: str = field(repr=False)
    """A Redis URL, which may hold a password, or the path of an SQLite file."""
    run_id: str


class Backend(ABC):
    """A cursor is a positive integer that grows with each entry of a log."""

    @abstractmethod
    def append(self, log: str, payload: bytes) -> int:
        """Add an entry and give its cursor. After a lost reply the entry may stand twice."""

    @abstractmethod
    def read(self, log: str, after: int, limit: int) -> list[tuple[int, bytes]]:
        """The first `limit` entries past the cursor `after`, oldest first."""

    @abstractmethod
    def trim(self, log: str, through: int) -> None:
        """Drop the entries up to and including a cursor."""

    @abstractmethod
    def put(self, table: str, values: Mapping[str, bytes]) -> None:
        """Set all of these keys at once."""

    @abstractmethod
    def get(self, table: str, keys: Sequence[str]) -> list[bytes | None]: ...

    @abstractmethod
    def delete(self, table: str, keys: Sequence[str]) -> None: ...

    @abstractmethod
    def erase(self, names: Sequence[str]) -> None:
        """Drop these logs and tables whole."""

    @abstractmethod
    def close(self) -> None: ...

    def unsafe_setting(self) -> str | None:
        """A setting under which the store may drop data by itself."""
        return None
