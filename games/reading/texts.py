"""Finds a game's mapper, and through it the text of each position in a file."""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec

from zerodojo.games.game import Game
from zerodojo.games.powers.notation import Record, notation_of
from zerodojo.games.reading.formats import read_records
from zerodojo.games.reading.loader import Text, load
from zerodojo.games.reading.mapper import Mapper
from zerodojo.games.reading.move_lists import MoveListMapper, overrides
from zerodojo.games.reading.rows import plain


def mapper_of(game: Game) -> Mapper:
    """A built-in game has its own in the `files.py` beside its rules."""
    notation = notation_of(game)
    for package in (kind.__module__.rpartition(".")[0] for kind in type(game).__mro__):
        if package.startswith("zerodojo.games.") and find_spec(f"{package}.files"):
            return import_module(f"{package}.files").MAPPER(notation)
    return MoveListMapper(notation)


def texts_in(mapper: Mapper, source: Text, formats: list[str]) -> Iterator[tuple[str, Record]]:
    """Each with its sheet's name. Adds the format of each sheet, or of the text, to `formats`."""
    for sheet, rows in load(source, mapper.line_limit, mapper):
        if overrides(mapper.game, "records"):
            records = mapper.game.records((row.line, plain(row.text)) for row in rows)
        else:
            name, records = read_records(mapper.screened(rows), mapper)
            formats.append(name)
        yield from ((sheet, record) for record in records)
