"""Varies a game's start by splicing the random numbers that it is dealt from.

Splicing states themselves would break their caches and hashes, and could crash compiled rules.
Here every state comes from the game's own `reset`, and so is one that it can really reach.
"""

import ctypes
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, c_double, c_uint32, c_uint64, c_void_p
from functools import partial
from typing import Any

import numpy as np

_WORDS = 2**14
_LEAST_SEED = 2**16
"""A smaller one may number a stock of puzzles, which the game may cache."""
_DEFAULT_RNG, _START_RANDOM = np.random.default_rng, random.Random.__init__
_replacing = threading.Lock()
_Word, _HalfWord, _Share = (CFUNCTYPE(kind, c_void_p) for kind in (c_uint64, c_uint32, c_double))
_address_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Functions(ctypes.Structure):
    """`bitgen_t`, of NumPy's C API."""

    _fields_ = (
        ("state", c_void_p),
        ("next_uint64", _Word),
        ("next_uint32", _HalfWord),
        ("next_double", _Share),
        ("next_raw", _Word),
    )


class RandomTape(np.random.PCG64):
    """A bit generator that reads its numbers from `words`, one for each draw."""

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(0)
        self.words = _random_words(_WORDS, rng)
        self.read = 0
        self._functions = to = _Functions.from_address(_address_in(self.capsule, b"BitGenerator"))
        to.next_uint64 = to.next_raw = _Word(self._next)
        to.next_uint32 = _HalfWord(lambda state: self._next(state) >> 32)
        to.next_double = _Share(lambda state: (self._next(state) >> 11) / 2**53)

    def rewound(self) -> np.random.Generator:
        self.read = 0
        return np.random.Generator(self)

    def spawn(self, n_children: int) -> list["RandomTape"]:
        """Children read on from the same words, so that their draws are spliced too."""
        return [self] * n_children

    def _next(self, _state: int) -> int:
        self.read += 1
        return self.words[(self.read - 1) % _WORDS]

    def splice(self, rng: np.random.Generator, keeps: Callable[[], bool]) -> Iterator[None]:
        """Changes a part of what was last read at each step, and undoes it unless `keeps`."""
        for start, flips in _changes(min(self.read, _WORDS), rng):
            before = self.words[span := slice(start, start + len(flips))]
            self.words[span] = [word ^ flip for word, flip in zip(before, flips, strict=True)]
            if not keeps():
                self.words[span] = before
            yield


@contextmanager
def seeding(names: dict[str, Any], tape_for: Callable[[int], RandomTape | None]) -> Iterator[None]:
    """In this thread, `default_rng(SEED)` and `random.Random(SEED)` read the seed's tape, if any.

    A board and dice that come from one seed could not otherwise be varied apart. `names` are the
    globals of the code, which may have imported `default_rng`.
    """
    thread = threading.get_ident()

    def tape_of(seed: object) -> RandomTape | None:
        if isinstance(seed, int | np.integer) and thread == threading.get_ident():
            return tape_for(int(seed)) if seed >= _LEAST_SEED else None
        return None

    def default_rng(seed: Any = None) -> np.random.Generator:
        return _DEFAULT_RNG(tape_of(seed) or seed)

    def start(self: random.Random, x: Any = None) -> None:
        _START_RANDOM(self, x)
        if tape := tape_of(x):
            rng = np.random.Generator(tape)
            vars(self).update(random=rng.random, getrandbits=partial(_random_bits, rng))

    with _replacing:
        places = [one for one in (vars(np.random), names) if one.get("default_rng") is _DEFAULT_RNG]

        def use(maker: Any, starter: Any) -> None:
            random.Random.__init__ = starter  # type: ignore[method-assign]
            for place in places:
                place["default_rng"] = maker

        try:
            use(default_rng, start)
            yield
        finally:
            use(_DEFAULT_RNG, _START_RANDOM)


def _random_bits(rng: np.random.Generator, count: int) -> int:
    return int.from_bytes(rng.bytes(-(-count // 8))) >> (-count % 8)


def _changes(length: int, rng: np.random.Generator) -> Iterator[tuple[int, list[int]]]:
    """Where each begins, and the bits to flip in the words from there. They never run out."""
    # Dice are mostly drawn before or after the board.
    for size in (2**power for power in range(length.bit_length())):
        yield from ((start, _random_words(size, rng)) for start in (0, length - size))
    for start in rng.permutation(length).tolist():
        yield start, _random_words(1, rng)
    # One word may give 32 coins.
    while True:
        yield int(rng.integers(length)), [1 << int(rng.integers(32, 64))]


def _random_words(count: int, rng: np.random.Generator) -> list[int]:
    return rng.integers(2**64, size=count, dtype=np.uint64).tolist()
