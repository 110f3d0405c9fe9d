"""Shares the rows of one wave between cores. The tree stays with one thread, and needs no lock."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from zerodojo.games.game import Array


class ThreadPool:
    """For functions that release the GIL, as ONNX Runtime and the kernels do."""

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self._pool = ThreadPoolExecutor(max(1, threads - 1))

    def __call__(self, function: Callable[[Array], Any], rows: Array) -> Any:
        """`function` gives an array, or a tuple of them, with a row for each row."""
        if (count := min(self.threads, len(rows))) < 2:
            return function(rows)
        own, *others = np.array_split(rows, count)
        futures = [self._pool.submit(function, part) for part in others]
        results = [function(own), *(future.result() for future in futures)]
        if isinstance(results[0], tuple):
            return tuple(map(np.concatenate, zip(*results, strict=True)))
        return np.concatenate(results)
