"""`run.from_records`: copies a file's games to the run's folder, and serves them to the learner."""

import os
import shutil
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from zerodojo.base.errors import InputError, one_line
from zerodojo.base.timing import Every
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import from_stored
from zerodojo.games.reading.recorded import STEPS_AT_ONCE, OnFault, RecordReader, stored_rows
from zerodojo.learner.replay.recorded import INDEX, RecordIndex
from zerodojo.run.config.schema import Config
from zerodojo.run.files import read_json, write_atomically, write_json
from zerodojo.run.folder import RunFolder
from zerodojo.run.tracking.terminal import say
from zerodojo.store.episodes import FULL, Episodes
from zerodojo.store.store import Progress, Store
from zerodojo.store.trajectories import chosen, unsearched

FORMAT = 1
_INDEX_FILE, _FAULTS_FILE = "index.json", "faults.txt"
_SHOWN_FAULTS, _MOST_FAULTS_AT_THE_START = 5, 2_000
_PROGRESS_SECONDS, _CHUNKS_AHEAD, _MOST_ARRAY_GB = 3.0, 4, 4
_GOLDEN = 0.6180339887
"""Its multiples spread evenly, and fall in step with no period that a file may have."""


def check_records(config: Config) -> None:
    """Refuse a file whose start has no game to train on."""
    if config.run.from_records is not None:
        [*islice(_episodes_in(config, lambda *_: None), 1)]


def import_records(config: Config, folder: RunFolder, is_stopped: Callable[[], bool]) -> None:
    """Unless the whole file can be read, nothing of it stays in the folder."""
    if config.run.from_records is None:
        return
    shutil.rmtree(partial := folder.path / ".records.partial", ignore_errors=True)
    partial.mkdir()
    try:
        _copy(config, partial, is_stopped)
        partial.rename(folder.records)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _copy(config: Config, to: Path, is_stopped: Callable[[], bool]) -> None:
    name, counts, progress = config.run.from_records, Counter[str](), Every(_PROGRESS_SECONDS)
    sizes: dict[str, dict[str, int]] = {"shards": {}, "held_out": {}}
    waiting: dict[str, list[Episodes]] = {"shards": [], "held_out": []}

    def report(line: int, error: InputError) -> None:
        counts["faulty"] += 1
        print(text := f"{name}, line {line}: {one_line(error, 300)}", file=faults)
        if counts["faulty"] <= _SHOWN_FAULTS:
            say(text)

    def write(kind: str, least: int) -> None:
        if (size := sum(len(one.moves) for one in waiting[kind])) >= least:
            sizes[kind][shard := f"{sum(map(len, sizes.values())):06d}"] = size
            data = Episodes.joined(waiting[kind]).to_bytes()
            write_atomically(to / f"{shard}.safetensors", data)
            waiting[kind].clear()

    with (to / _FAULTS_FILE).open("w", encoding="utf-8", errors="replace") as faults:
        for episodes in _episodes_in(config, report):
            if is_stopped():
                raise KeyboardInterrupt
            numbers = counts["games"] + 1 + np.arange(len(episodes.ids))
            is_held = numbers * _GOLDEN % 1 < config.run.validation_share
            for kind, mask in (("shards", ~is_held), ("held_out", is_held)):
                waiting[kind] += [chosen(replace(episodes, ids=numbers), mask)] * bool(mask.any())
                write(kind, STEPS_AT_ONCE // 4)
            counts.update(games=len(numbers), positions=len(episodes.moves))
            counts.update(held_out_games=int(is_held.sum()), no_result=int((~episodes.ended).sum()))
            if progress.due():
                say(f"Reading {name}: {counts['games']:,} games, {counts['positions']:,} positions")
    for kind in waiting:
        write(kind, 1)
    write_json(to / _INDEX_FILE, {"format": FORMAT, "faulty": 0, **counts, **sizes})
    say(
        f"Read {counts['games']:,} games with {counts['positions']:,} positions from {name}, and"
        f" held out {counts['held_out_games']:,} games for the validation loss."
    )
    if count := counts["no_result"]:
        say(f"{count:,} games have no known result, so their moves are learnt, but no outcome.")
    if count := counts["faulty"]:
        say(f"{count:,} faulty games are left out. The run's records/{_FAULTS_FILE} lists them.")


def _episodes_in(config: Config, on_fault: OnFault) -> Iterator[Episodes]:
    name, game = str(config.run.from_records), config.game.make()
    if not os.path.isfile(path := Path(name).expanduser().absolute()):
        raise InputError(f"run.from_records: {name} is not a file")
    if path.suffix.lower() == ".npz":
        yield from _exported(game, path)
        return
    faults, has_game = list[str](), False
    refusal = f"{name} has no game of {game.name} to train on"

    def note(line: int, error: InputError) -> None:
        on_fault(line, error)
        if not has_game:
            faults.append(f" (line {line}: {one_line(error, 200)})")
        if len(faults) == _MOST_FAULTS_AT_THE_START:
            raise InputError(f"{refusal} among its first {len(faults):,}{faults[0]}")

    for games in RecordReader(game).read(path, note):
        has_game = True
        yield unsearched(game, *games)
    if not has_game:
        raise InputError(refusal + "".join(faults[:1]))


def _exported(game: Game, path: Path) -> Iterator[Episodes]:
    """What `save_episodes` wrote, with the search's policies and values."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(one.file_size for one in archive.infolist()) > _MOST_ARRAY_GB * 2**30:
                raise InputError(f"it unpacks to over {_MOST_ARRAY_GB} GB")
        with np.load(path) as file:
            if str(file["game"]) != game.name:
                raise InputError(f"its episodes are not of {game.name}")
            keys = "lengths", "ended", "finals", "states", "moves", "rewards", "values", "policies"
            arrays = [file[key] for key in keys]
        lengths, first = arrays[0], 0
        ends = np.concatenate([[0], lengths.cumsum()])
        while first < len(lengths):
            end = min(int(np.searchsorted(ends, ends[first] + STEPS_AT_ONCE)), len(lengths))
            steps = (one[ends[first] : ends[end]] for one in arrays[3:])
            yield _searched(game, *(one[first:end] for one in arrays[:3]), *steps)
            first = end
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except (OSError, ValueError, LookupError, TypeError, zipfile.BadZipFile):
        raise InputError(f"{path.name} is damaged, or has no states; save it again") from None


def _searched(game: Game, lengths: Array, ended: Array, *arrays: Array) -> Episodes:
    finals, states = (from_stored(game, stored_rows(game, one)) for one in arrays[:2])
    moves, rewards, values, policies = arrays[2:]
    if len(states) != lengths.sum() or (policies * ~game.legal(states)).any():
        raise InputError("its moves do not fit the run's rules")
    episodes = unsearched(game, lengths, ended, finals, states, moves, rewards)
    episodes.kinds[~np.isnan(values[:, 0])] = FULL
    likeliest = np.argsort(-policies, axis=1)[:, :64]
    weights = np.take_along_axis(policies, likeliest, axis=1).astype(np.float32)
    return replace(
        episodes,
        values=np.nan_to_num(values).astype(np.float32),
        policy_lengths=(weights > 0).sum(axis=1, dtype=np.int32),
        policy_moves=likeliest[weights > 0].astype(np.int32),
        policy_weights=weights[weights > 0],
    )


def read_index(config: Config, folder: RunFolder) -> RecordIndex | None:
    """None for a run with no recorded games, or one that can do without those that it has lost."""
    if config.run.from_records is None:
        return None
    if not (data := read_json(path := folder.records / _INDEX_FILE, FORMAT)):
        if config.run.self_play:
            say(f"{path} is missing, so the run goes on with self-play.")
            return None
        raise InputError(f"{path} is missing, so there are no recorded games to train on")
    with suppress(KeyError, TypeError, AttributeError):
        sizes = data["shards"], data["held_out"]
        if sizes[0] and all(x.isdecimal() and one[x] > 0 for one in sizes for x in one):
            return RecordIndex(*sizes, config.run.record_passes if config.run.self_play else None)
    raise InputError(f"{path} is damaged")


class RecordServer:
    """Keeps in the store the chunks that the learner will come to next."""

    def __init__(self, index: RecordIndex, folder: RunFolder, store: Store, drawn: int) -> None:
        self.index, self._folder, self._store, self._served = index, folder, store, set[int]()
        self._put(index.validation)
        store.put_records({INDEX: index.to_bytes()})
        # No actor may begin before the learner has spoken.
        store.put_progress(Progress(recorded=drawn))
        self.serve()

    def serve(self) -> None:
        if (drawn := self._store.signals().progress.recorded) is not None:
            wanted, chunks = set(self.index.next_chunks(drawn, _CHUNKS_AHEAD)), self.index.chunks
            for chunk in self._served - wanted:
                self._store.drop_records(chunks[chunk])
            for chunk in wanted - self._served:
                self._put(chunks[chunk])
            self._served = wanted

    def unfinished(self, drawn: int) -> str | None:
        """At the end of a run, what it has not come to."""
        if (passes := drawn / self.index.positions) < 1:
            return (
                f"The run has trained on {int(100 * passes)}% of the recorded positions; resume it."
            )
        if self.index.passes and passes < self.index.passes:
            return f"Self-play has not begun, after {passes:.1f} of {self.index.passes} passes."
        return None

    def _put(self, names: list[str]) -> None:
        for name in names:
            data = (self._folder.records / f"{name}.safetensors").read_bytes()
            self._store.put_records({name: data})
