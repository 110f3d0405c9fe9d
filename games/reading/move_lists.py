"""The mapper of a game that has none of its own, such as a user's.

A position is a line that the game's `parse` reads. Its moves may also stand in the cells of a row,
in a list or in a PGN-style record, and need no spaces where their names show where each one ends.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.games.game import Array
from zerodojo.games.play.chance import awaits_chance
from zerodojo.games.powers.notation import Notation, Record, outcomes_in
from zerodojo.games.reading import keys
from zerodojo.games.reading.mapper import Mapper
from zerodojo.games.reading.pgn import read_pgn
from zerodojo.games.reading.rows import Row, is_words, tokens_of

_MOST_NAMES = 5_000


def overrides(game: Notation, method: str) -> bool:
    return getattr(getattr(game, method), "__func__", None) is not vars(Notation)[method]


class MoveListMapper(Mapper):
    keys = ("moves", "position", "puzzle", "history", "actions", "sequence", "transcript", "games")
    example = "its moves on one line"
    parsers = Mapper.parsers | {"PGN": read_pgn}

    def __init__(self, game: Notation) -> None:
        super().__init__(game)
        self.line_limit = game.file_line_limit()

    def read_text(self, rows: Iterator[Row]) -> Iterator[Record]:
        return ((row.line, self._spelled(row.text.strip())) for row in rows if not row.is_empty)

    def read_value(self, value: Any) -> str | None:
        if not isinstance(value, list):
            return self._spelled(str(value).strip() or "-")
        names = keys.moves_in(value)
        if any(re.search(r"\s|^[\[{]", name) for name in names):
            return None
        text, listed = " ".join(names) or "-", json.dumps(value)
        if self._parses(text) or names[0].lower() in self._names:
            return text
        return listed if self._parses(listed) else None

    def is_own_notation(self, text: str) -> bool:
        return overrides(self.game, "parse") and self._parses(text.strip())

    def is_title(self, text: str) -> bool:
        if not is_words(text) or self._parses(self._spelled(text.strip())):
            return False
        words = [token.lower() for token in tokens_of(text) if not token.isdigit()]
        moves = sum(bool(get_close_matches(word, self._names, 1, 0.8)) for word in words)
        return not moves or len(words) > moves * (2 if moves == 1 else 4)

    def is_slip(self, title: str, position: str) -> bool:
        blocks = SequenceMatcher(None, title, position[:500], False).get_matching_blocks()
        return 3 * sum(block.size for block in blocks if block.size > 1) >= 2 * len(title)

    def _parses(self, text: str) -> bool:
        try:
            self.game.parse(text)
        except InputError as error:
            # Any narrower error says that the game took the text for a position.
            return type(error) is not InputError
        except (ValueError, LookupError, RecursionError):
            return False
        return True

    @cached_property
    def _names(self) -> set[str]:
        names = set()
        # A game need not have a name for a move that is never legal, nor a position called `-`.
        with suppress(ValueError, LookupError):
            for move in range(min(self.game.actions, _MOST_NAMES)):
                names.add(self.game.move_name(move).lower())
        with suppress(ValueError, LookupError):
            names |= {name.lower() for name in self._choices(self.game.parse("-"))}
        return names

    def _choices(self, state: Array) -> dict[str, int]:
        if awaits_chance(self.game, state[None])[0]:
            return {name: number for name, (number, _) in outcomes_in(self.game, state).items()}
        legal = np.flatnonzero(self.game.legal(state[None])[0]).tolist()
        return {self.game.move_text(state, move): move for move in legal}

    def _spelled(self, text: str) -> str:
        """With a space after each move, if the text cannot be read as it stands."""
        if self._parses(text) or not self._parses("-"):
            return text
        state, names, rest = self.game.parse("-"), list[str](), text.lstrip(' ,;"')
        # Among numbers that have spaces, `10` is a slip, and is not the moves 1 and 0.
        digits_may_touch = self.game.actions <= 10 and text.isdigit()
        while rest and len(names) < 2 * self.game.max_steps:
            choices = self._choices(state)
            found = [name for name in choices if _starts(rest, name, digits_may_touch)]
            if len(found) == 1:
                rest = rest[len(found[0]) :].lstrip(' \t,;"')
            elif not found and [name.lower() for name in choices] == ["pass"]:
                found = [*choices]  # Transcripts leave out a pass that is forced.
            else:
                break
            names.append(found[0])
            state = self.game.step(state[None], np.array([choices[found[0]]]))[0][0]
        return " ".join([*names, rest]).strip() if names[1:] or not rest else text


def _starts(text: str, name: str, digits_may_touch: bool) -> bool:
    """`a1` does not start `a10`."""
    joint = text[len(name) - 1 : len(name) + 1]
    is_cut = len(joint) == 2 and joint.isdigit() and not digits_may_touch
    return bool(name) and text[: len(name)].lower() == name.lower() and not is_cut
