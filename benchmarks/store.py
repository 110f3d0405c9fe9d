"""The store and the sampler: episodes a second into Redis, and positions a second out of memory.

python -m benchmarks.store
"""

import json
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from zerodojo.games.registry import make_game
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.replay.sampler import PrioritizedSampler
from zerodojo.learner.settings import AlgoSettings
from zerodojo.run.redis_server import RedisServer, find_server
from zerodojo.store.backend import StoreAddress
from zerodojo.store.episodes import Episodes
from zerodojo.store.store import Store

_SECONDS, _EPISODE_BYTES, _BATCH = 10, 16_384, 256


@contextmanager
def private_redis() -> Iterator[RedisServer]:
    """As a run starts it: with a password and an append-only file."""
    with tempfile.TemporaryDirectory() as folder:
        server = RedisServer(find_server() or "redis-server", Path(folder))
        try:
            yield server
        finally:
            server.stop()


def write_episodes(url: str, writer: int) -> float:
    """Episodes a second: one a write, each encoded and acknowledged, and trimmed as in a run."""
    rng, one = np.random.default_rng(writer), np.ones(1, np.int64)
    episode = Episodes(**dict.fromkeys(Episodes.__dataclass_fields__, one))
    episode = replace(episode, states=rng.integers(256, size=_EPISODE_BYTES, dtype=np.uint8))
    store, cursors = Store(StoreAddress("redis", url, "benchmark")), list[int]()
    started = time.perf_counter()
    while time.perf_counter() - started < _SECONDS:
        cursors.append(store.add_episodes(replace(episode, ids=one * len(cursors))))
        if len(cursors) % 100 == 0:
            store.drop_episodes(cursors[-2100:-2000])
    return len(cursors) / (time.perf_counter() - started)


def episode_rate(writers: int) -> dict[str, float]:
    with private_redis() as server, ProcessPoolExecutor(writers) as pool:
        rate = sum(pool.map(write_episodes, [server.url] * writers, range(writers)))
        busy = sum(psutil.Process(server.pid).cpu_times()[:4]) / _SECONDS
    return {"writers": writers, "episodes_per_second": round(rate), "redis_cores": round(busy, 2)}


def sampler_rate(stored: int) -> dict[str, float]:
    """Connect Four positions with log-normal priorities, in batches of 256."""
    rng, dtype = np.random.default_rng(0), AlphaZero(make_game("connect4"), AlgoSettings(), 7).dtype
    sampler, part = PrioritizedSampler(dtype, stored, alpha=0.6), 100_000
    for _ in range(stored // part):
        rows = rng.integers(256, size=part * dtype.itemsize, dtype=np.uint8)
        sampler.add(rows.view(dtype), rng.lognormal(size=part))
    figures: dict[str, float] = {"stored": stored}
    for name in ("sampled_per_second", "sampled_and_updated_per_second"):
        sampler.sample(_BATCH, 0.4, rng)
        started, count = time.perf_counter(), 0
        while time.perf_counter() - started < _SECONDS / 4:
            numbers = sampler.sample(_BATCH, 0.4, rng)[1]
            if "updated" in name:
                sampler.update(numbers, rng.lognormal(size=_BATCH))
            count += _BATCH
        figures[name] = round(count / (time.perf_counter() - started))
    return figures


if __name__ == "__main__":
    for count in (1, 4):
        print(json.dumps(episode_rate(count)), flush=True)
    for size in (1_000_000, 10_000_000):
        print(json.dumps(sampler_rate(size)), flush=True)
