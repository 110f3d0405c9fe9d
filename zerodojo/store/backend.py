"""Where a store is, and the few operations that it must offer: logs, and tables of bytes."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from zerodojo.base.errors import InputError, RunFailed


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


class StoreBackend(ABC):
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


# A Redis URL may hold a password, which no message or file may show.
_SCHEMES = ("redis://", "rediss://", "unix://")
_PASSWORD_OPTION = re.compile(r"(?<=[?&]password=).*", re.DOTALL)
_ENCODE = "percent-encode its password, as in %2F for /"


def check_url(key: str, url: str) -> None:
    """Refuse a URL in which a part of the password would be taken for a host, a port or a path."""
    if not url.startswith(_SCHEMES):
        raise InputError(f"{key} must start with redis://, rediss:// or unix://")
    login = re.sub(r"[?&](username|password)=.*", "", url).partition("//")[2].rpartition("@")[0]
    if not url.startswith("unix:///") and re.search(r"[/?#\[\]]", login):
        raise InputError(f"{key} has one of / ? # [ ] before its @; {_ENCODE}")


def malformed(key: str) -> InputError:
    """In place of the parser's own message, which quotes the part that it could not read."""
    return InputError(f"{key} has a bad port or option; check it, and {_ENCODE}")


def without_password(url: str) -> str:
    option = _PASSWORD_OPTION.search(url)
    if option and "@" in option[0]:
        return f"{url.partition('//')[0]}//***"
    return re.sub(r"//.*@", "//***@", _PASSWORD_OPTION.sub("***", url), flags=re.DOTALL)
