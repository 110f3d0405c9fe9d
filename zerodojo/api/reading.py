"""Reads positions from files as people really save them, and gathers them into batches."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice

from zerodojo.api.match_games import is_saved_game, passing_saved_games, read_saved_game
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.powers.notation import Record, notation_of
from zerodojo.games.reading.loader import Text as Text
from zerodojo.games.reading.loader import name_of, naming_faults
from zerodojo.games.reading.loader import read_lines as read_lines
from zerodojo.games.reading.mapper import Mapper
from zerodojo.games.reading.rows import UnreadFile
from zerodojo.games.reading.texts import mapper_of, texts_in

BATCH = 256
_MOST_IN_A_ROW, _MOST_AT_THE_START = 3, 200
"""Faults that are reported one by one, and those after which a file is given up."""
OnError = Callable[[InputError], object] | None


@dataclass(frozen=True)
class Entry:
    """What should be a position, with its state or with the reason that it has none."""

    source: str
    line: int
    game: Game
    """The size of the game that it belongs to."""
    state: Array | None = None
    error: InputError | None = None
    text: str = ""


def read_entries(game: Game, source: Text) -> Iterator[Entry]:
    """Streams the positions. A long run of faults is one, and a file of only faults is refused."""
    mapper, formats = passing_saved_games(mapper_of(game)), ["plain text"]
    faults: list[Entry] = []
    has_position = False
    with naming_faults(source):
        for is_faulty, run in groupby(_entries(mapper, source, formats), _is_faulty):
            if not is_faulty:
                yield from _summed_up(faults)
                faults, has_position = [], True
                yield from run
            elif has_position:
                yield from _summed_up(run)
            elif len(faults := [*islice(run, _MOST_AT_THE_START)]) == _MOST_AT_THE_START:
                break
        advice = f"write each position as {mapper.example}"
        if faults[1:]:
            cause = f"line {faults[0].line}: {faults[0].error}".partition("; write it as")[0]
            raise UnreadFile(f"looks like {formats[-1]}, but cannot be read ({cause}); {advice}")
        if not (faults or has_position):
            raise UnreadFile(f"has no position in it; {advice}")
        yield from faults


def _summed_up(run: Iterable[Entry]) -> list[Entry]:
    rest = iter(run)
    faults = [*islice(rest, _MOST_IN_A_ROW)]
    if more := sum(1 for _ in rest):
        fault = f"{faults[0].error}; the next {len(faults) + more - 1:,} are faulty too"
        return [replace(faults[0], error=InputError(fault))]
    return faults


def _is_faulty(entry: Entry) -> bool:
    """A narrower error, such as that a puzzle has no solution, is of a position that was read."""
    return type(entry.error) is InputError


def _entries(mapper: Mapper, source: Text, formats: list[str]) -> Iterator[Entry]:
    """Adds the format of each sheet, or of the text, to `formats`."""
    for sheet, record in texts_in(mapper, source, formats):
        entry = _entry(mapper.game, name_of(source), record)
        if sheet and _is_faulty(entry):
            entry = replace(entry, error=InputError(f"sheet {shown(sheet)}: {entry.error}"))
        yield entry


def _entry(game: Game, source: str, record: Record) -> Entry:
    line, text = record
    if isinstance(text, InputError):
        return Entry(source, line, game, error=text)
    variant = notation_of(game if is_saved_game(text) else notation_of(game).variant_for(text))
    try:
        if is_saved_game(text):
            return Entry(source, line, *read_saved_game(game, text)[:2], text=text)
        return Entry(source, line, variant, variant.parse(text), text=text)
    except InputError as error:
        return Entry(source, line, variant, error=error)


def in_batches(
    entries: Iterable[Entry], size: int, on_error: OnError, *answerable: type[InputError]
) -> Iterator[list[Entry]]:
    """Runs of entries of one size of the game. A faulty one goes to `on_error`, or is raised.

    Whatever ends the reading, the entries before it are given first.
    """
    batch: list[Entry] = []
    try:
        for entry in entries:
            if entry.error is None or isinstance(entry.error, answerable):
                batch.append(entry)
            elif on_error:
                on_error(InputError(f"line {entry.line}: {entry.error}"))
            else:
                raise InputError(f"line {entry.line}: {entry.error}")
            if len(batch) == size:
                yield from _by_game(batch)
                batch = []
    except InputError:
        yield from _by_game(batch)
        raise
    yield from _by_game(batch)


def _by_game(entries: list[Entry]) -> Iterator[list[Entry]]:
    return (list(same) for _, same in groupby(entries, lambda entry: entry.game))
