"""Logs as Redis Streams and tables as hashes, under one prefix per run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import ExponentialBackoff
from redis.retry import Retry

from learner.replay.backend import Backend, StoreError

_SEQUENCE_BITS = 20


class RedisBackend(Backend):
    """A lost connection is tried again `retries` times, about a second apart."""

    def __init__(self, url: str, run_id: str, retries: int = 60) -> None:
        self._prefix = f"zerodojo:{run_id}:"
        retry = Retry(ExponentialBackoff(cap=1.0, base=0.05), retries)
        self._client: Any = redis.Redis.from_url(url, retry=retry, socket_connect_timeout=5)

    def eviction_policy(self) -> str:
        with _explained():
            return str(self._client.info("memory").get("maxmemory_policy", "noeviction"))

    def append(self, log: str, payload: bytes) -> int:
        with _explained():
            return _cursor(self._client.xadd(self._prefix + log, {"data": payload}))

    def read(self, log: str, after: int, limit: int) -> list[tuple[int, bytes]]:
        with _explained():
            entries = self._client.xrange(self._prefix + log, _entry_id(after + 1), count=limit)
        return [(_cursor(entry_id), fields[b"data"]) for entry_id, fields in entries]

    def trim(self, log: str, through: int) -> None:
        with _explained():
            self._client.xtrim(self._prefix + log, minid=_entry_id(through + 1), approximate=False)

    def put(self, table: str, values: Mapping[str, bytes]) -> None:
        if values:
            with _explained():
                self._client.hset(self._prefix + table, mapping=values)

    def get(self, table: str, keys: Sequence[str]) -> list[bytes | None]:
        with _explained():
            return list(self._client.hmget(self._prefix + table, keys)) if keys else []

    def delete(self, table: str, keys: Sequence[str]) -> None:
        if keys:
            with _explained():
                self._client.hdel(self._prefix + table, *keys)

    def close(self) -> None:
        self._client.close()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise StoreError(f"Redis: {error}") from error


def _cursor(entry_id: bytes) -> int:
    milliseconds, sequence = entry_id.split(b"-")
    return int(milliseconds) << _SEQUENCE_BITS | int(sequence)


def _entry_id(cursor: int) -> str:
    return f"{cursor >> _SEQUENCE_BITS}-{cursor % (1 << _SEQUENCE_BITS)}"
