"""Gives self-play its puzzles above the game's top level, and keeps those that are worth breeding.

Each such level asks for a higher rating. All actors share one pool of parents, in the store.
"""

from typing import NamedTuple

import numpy as np

from zerodojo.base import container
from zerodojo.base.timing import WorkCounters
from zerodojo.games.exact_cover.breeding import RATING_A_LEVEL, breed, generated, usual_rating
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array
from zerodojo.store.store import Store

FORMAT = 1
_SHELVES, _A_SHELF, _NEW_TO_SHARE = 4, 64, 16
"""An actor writes only the shelves that it changes, and so undoes few of the others' writes."""
_BRED_SHARE = 1 / 2
"""The rest come from the generator. They are cheap to solve, and keep the agent good at them."""
_FRESH_SHARE, _CONTENDERS, _WORTH_OF_A_FAILURE, _SETBACK = 0.1, 3, 0.5, 1.0


class Bred(NamedTuple):
    part: int
    """Which of the game's `breeding_parts`."""
    givens: Array
    rating: float
    was_failed: bool = False
    """The agent solved it only at a further attempt, with more search."""

    @property
    def worth(self) -> float:
        return self.rating + _WORTH_OF_A_FAILURE * self.was_failed


def read_pool(game: ExactCoverPuzzle, store: Store) -> list[list[Bred]]:
    """By shelf, the oldest first."""
    parts, shelves = game.breeding_parts(), []
    for data in store.get_puzzles(_SHELVES):
        shelf = []
        if data:
            arrays = container.unpack("puzzle pool", FORMAT, data)[0]
            for part, bits, *facts in zip(*map(arrays.get, Bred._fields), strict=True):
                givens = np.unpackbits(bits, count=parts[part].actions).view(bool)
                shelf.append(Bred(int(part), givens, *(fact.item() for fact in facts)))
        shelves.append(shelf)
    return shelves


class Breeder:
    def __init__(
        self, game: ExactCoverPuzzle, rng: np.random.Generator, counters: WorkCounters
    ) -> None:
        self._game, self._parts, self._rng, self._counters = (
            game,
            game.breeding_parts(),
            rng,
            counters,
        )
        self._pool: list[Bred] | None = None
        self._kept: list[Bred] = []
        self._in_play: dict[int, Bred] = {}

    def draw(self, tracks: Array, level: int) -> tuple[Array, Array]:
        """New starts for these games, and their levels: lower where the rating falls short."""
        game, rng = self._game, self._rng
        target = usual_rating(self._parts[0]) + RATING_A_LEVEL * (level - game.levels)
        # A larger puzzle takes far longer, and teaches more at once.
        shares = np.array([part.actions**-2.0 for part in self._parts])
        parts = rng.choice(len(shares), len(tracks), p=shares / shares.sum())
        is_easy = np.array([usual_rating(part) <= target for part in self._parts])[parts]
        is_bred = is_easy & (rng.random(len(tracks)) < _BRED_SHARE)
        starts, ratings = dict[int, Array](), np.zeros(len(tracks))
        for index, bred in sorted({*zip(parts.tolist(), is_bred.tolist(), strict=True)}):
            rows, part = np.flatnonzero((parts == index) & (is_bred == bred)), self._parts[index]
            if bred:
                givens, ratings[rows] = self._bred(index, tracks[rows], target)
            else:
                # A size that is harder than the target as it is also needs its lower levels.
                own = part.levels if is_easy[rows[0]] else int(rng.integers(part.levels)) + 1
                givens = part.chosen(part.reset(own, len(rows), rng))
            starts.update(zip(rows.tolist(), game.from_part(index, givens), strict=True))
        shortfalls = np.where(is_bred, np.rint((target - ratings) / RATING_A_LEVEL), level)
        levels = level - shortfalls.clip(0, level - game.levels).astype(int)
        return np.stack([starts[row] for row in range(len(tracks))]), levels

    def _bred(self, index: int, tracks: Array, target: float) -> tuple[Array, Array]:
        parents = self._parents(index, len(tracks))
        givens, ratings = breed(
            self._parts[index], parents, np.full(len(tracks), target), self._rng
        )
        for track, one, rating in zip(tracks.tolist(), givens, ratings.tolist(), strict=True):
            self._in_play[track] = Bred(index, one, rating)
        if not index:
            self._counters.add(bred_rating=ratings.sum(), bred_puzzles=len(tracks))
        return givens, ratings

    def is_bred(self, tracks: Array) -> Array:
        return np.array([track in self._in_play for track in tracks.tolist()], bool)

    def judge(self, tracks: Array, solved: Array, attempts: Array) -> None:
        """After the last attempts. One that was never solved is too hard to learn from yet."""
        for track, is_solved, attempt in zip(tracks.tolist(), solved, attempts, strict=True):
            if (bred := self._in_play.pop(track, None)) and is_solved:
                ratings = [one.rating for one in self._pool or () if one.part == bred.part]
                if attempt or bred.rating > np.median(ratings or [0]):
                    self._kept.append(bred._replace(was_failed=bool(attempt)))

    def share(self, store: Store) -> None:
        """Add to the pool and read it again, if there is enough that is new."""
        if self._pool is not None and len(self._kept) < _NEW_TO_SHARE:
            return
        shelves = read_pool(self._game, store)
        for index in {index for one in self._kept for index in self._place(one, shelves)}:
            store.put_puzzles(index, self._packed(shelves[index]))
        self._kept = []
        self._pool = [one for shelf in shelves for one in shelf]

    def _place(self, new: Bred, shelves: list[list[Bred]]) -> list[int]:
        """Gives the shelves that have changed.

        A family has one place. Else the hardest would fill the pool, and be learnt by heart.
        """
        for index, shelf in enumerate(shelves):
            for at, old in enumerate(shelf):
                if old.part == new.part and _are_related(old.givens, new.givens):
                    if new.worth < old.worth - _SETBACK or np.array_equal(old.givens, new.givens):
                        return []
                    shelf[:] = *shelf[:at], *shelf[at + 1 :], new
                    return [index]
        shelf = shelves[index := int(self._rng.integers(_SHELVES))]
        shelf[:] = [*shelf, new][-_A_SHELF:]
        return [index]

    def _parents(self, index: int, count: int) -> Array:
        """Each is the hardest of a few from the pool, or now and then a new puzzle."""
        pool, rng = [one for one in self._pool or () if one.part == index], self._rng
        fresh = int(rng.binomial(count, _FRESH_SHARE)) if pool else count
        parents = [*generated(self._parts[index], fresh, rng)] if fresh else []
        for _ in range(count - fresh):
            few = (pool[one] for one in rng.integers(len(pool), size=_CONTENDERS))
            parents.append(max(few, key=lambda one: one.worth).givens)
        return np.stack(parents)

    def _packed(self, shelf: list[Bred]) -> bytes:
        width = max(part.actions for part in self._parts)
        rows = (
            one._replace(givens=np.packbits(np.pad(one.givens, (0, width - len(one.givens)))))
            for one in shelf
        )
        arrays = dict(zip(Bred._fields, map(np.array, zip(*rows, strict=True)), strict=True))
        return container.pack("puzzle pool", FORMAT, arrays, {})


def _are_related(one: Array, other: Array) -> bool:
    return bool(2 * np.count_nonzero(one & other) > np.count_nonzero(one))
