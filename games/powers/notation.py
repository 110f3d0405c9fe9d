"""The powers by which people read and write a game: its notation, its records and its pictures."""

import copy
import re
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game, Transition
from zerodojo.games.play.chance import awaits_chance
from zerodojo.games.powers import Chance, Power, with_bases

Lines = Iterator[tuple[int, str]]
"""A file's lines, with their numbers."""
Record = tuple[int, str | InputError]
"""The line where a position starts, and its text for `parse` or the reason that it has none."""
MAX_LINE, FILE_START = 100_000, 65_536
_DEAL = re.compile(r"deal-([0-9]{1,9})-([0-9]{1,300})")


class Notation(Power):
    """Moves and positions as text. Override what you like: mostly `move_name` and `draw`.

    By default a move is its number, and a position is the moves and outcomes that led to it.
    A state is [S].
    """

    def move_name(self, move: int) -> str:
        return str(move)

    def line_names(self, state: Array, moves: Sequence[int]) -> list[str]:
        """The names of moves that follow each other from `state`."""
        return [self.move_name(move) for move in moves]

    def outcome_name(self, outcome: int) -> str:
        """In a game with `Chance`, what was thrown."""
        return str(outcome)

    def outcome_text(self, state: Array, outcome: int) -> str:
        """The same, for a game in which that depends on the state."""
        return self.outcome_name(outcome)

    def parse_move(self, state: Array, name: str) -> int:
        """The legal move with this name."""
        legal = np.flatnonzero(self.legal(state[None])[0])
        if not len(legal):
            raise InputError(f"move {shown(name)} comes after the end of the game")
        for move in legal:
            if self.move_name(int(move)).lower() == name.lower():
                return int(move)
        raise InputError(f"{shown(name)} is not a legal move here")

    def move_text(self, state: Array, move: int) -> str:
        """A move as a person reads it, and as `enter_move` reads it back."""
        return self.move_name(move)

    def move_example(self, state: Array) -> str:
        """What a person is told to type."""
        legal = np.flatnonzero(self.legal(state[None])[0])
        return f"a move such as {self.move_name(int(legal[len(legal) // 2]))}"

    def enter_move(self, state: Array, text: str) -> tuple[Array, int]:
        """What a person typed: the state to step from, and the move."""
        return state, self.parse_move(state, "".join(text.split()))

    def move_record(self, state: Array, move: int) -> Any:
        """A move as `analyze` gives it in JSON."""
        return self.move_name(move)

    def enter_record(self, state: Array, given: Any) -> tuple[Array, int, Any]:
        """A move as text or as its record: the state to step from, the move and its record."""
        state, move = self.enter_move(state, str(given))
        return state, move, self.move_record(state, move)

    def draw(self, state: Array) -> str:
        """A picture for the terminal."""
        # A row of `Rules` may end with the mark of the game's end, which is not the game's own.
        return np.array2string(state[: getattr(self, "state_size", None)])

    def parse(self, text: str) -> Array:
        """The state that a line of text describes. `-` is the start.

        Where starts are random or have levels, a first word `deal-LEVEL-SEED` chooses one.
        """
        names = text.split() if text.strip() != "-" else []
        if names and (deal := _DEAL.fullmatch(names[0])) and 1 <= int(deal[1]) <= self.levels:
            state, names = dealt(self, int(deal[1]), int(deal[2])), names[1:]
        else:
            state = self.reset(usual_level(self), 1, np.random.default_rng(0))
        for name in names:
            read = (
                partial(parse_outcome, self) if awaits_chance(self, state)[0] else self.parse_move
            )
            state = self.step(state, np.array([read(state[0], name)]))[0]
        return state[0]

    def position_text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        """What `parse` reads back as `state`, which the moves with these records led to."""
        return " ".join(moves) or "-"

    def position_history(self, text: str, state: Array) -> tuple[Array, Sequence[str | int]]:
        """Where the record `text`, which ends in `state`, starts; and its moves, by name or number.

        By default they are the steps that `parse` takes.
        """
        for parse in dict.fromkeys([type(self).parse, Notation.parse]):
            with suppress(InputError):
                if (history := _steps_of(self, parse, text, state))[1]:
                    return history
        return state, []

    def position_winner(self, state: Array) -> int | None:
        """The winner of a finished position that was set up, and not played. None is a draw."""
        raise InputError(
            f"{self.name} cannot tell who has won a position that was set up; add position_winner"
        )

    def position_facts(self, state: Array) -> dict[str, Any]:
        """What the player to move can see, as JSON, for `Position.facts`."""
        return self.annotations(state)

    def annotations(self, state: Array) -> dict[str, Any]:
        """Further JSON keys for `analyze` to report."""
        return {}

    def records(self, lines: Lines) -> Iterator[Record]:
        """The positions of a file; by default one a line, less blank lines and comments."""
        return ((number, line.strip()) for number, line in lines if is_content(line))

    def file_line_limit(self) -> int:
        """The most characters that `records` takes in one line. A longer line ends the reading."""
        return MAX_LINE

    def text_of_binary(self, data: bytes, name: str) -> str | None:
        """A file in a binary format of the game's own, as text for `records`; None for any other.

        `data` is the file's first `FILE_START` bytes. `name` is its name, or empty if it has none.
        """
        return None

    def variant_for(self, text: str) -> Game:
        """The game that can parse a record, where a file may mix several sizes."""
        return self


class Records(Power):
    """Games can be saved in file formats such as SGF."""

    record_suffixes: tuple[str, ...]

    @abstractmethod
    def format_record(self, start: Array, moves: Sequence[int], suffix: str) -> str:
        """A game from the state `start` [S], as a file with one of `record_suffixes`."""


class Pictures(Power):
    """A state can be drawn as an image, for Gymnasium's `rgb_array`."""

    @abstractmethod
    def picture(self, state: Array) -> Array:
        """Uint8 [height, width, 3]."""


_with_notation = WeakValueDictionary[int, Notation]()


def notation_of(game: Game) -> Notation:
    """The game itself, or if it lacks `Notation`, its one view with the defaults below it."""
    if isinstance(game, Notation):
        return game
    return _with_notation.setdefault(id(vars(game)), with_bases(game, Notation))


def usual_level(game: Game) -> int:
    """The lower levels of a game with an opponent are for training; its real rules are the last."""
    return 1 if game.players == 1 else game.levels


def dealt(game: Game, level: int, seed: int) -> Array:
    """The start [1, S] that a seed gives."""
    return game.reset(level, 1, np.random.default_rng([seed, level]))


def _steps_of(
    game: Notation, parse: Callable[[Notation, str], Array], text: str, state: Array
) -> tuple[Array, list[int]]:
    """Watching `step` finds the moves of any notation, which a game's own `parse` may define."""
    steps, watched = list[tuple[Array, int, Array]](), copy.copy(game)

    def step(states: Array, moves: Array) -> Transition:
        transition = game.step(states, moves)
        steps.extend(zip(states.copy(), map(int, moves), transition[0].copy(), strict=True))
        return transition

    vars(watched)["step"] = step
    parse(watched, text)
    line = []
    for before, move, after in reversed(steps):
        if np.array_equal(after, state):
            state = before
            line.append(move)
    return state, line[::-1]


def outcomes_in(game: Game, state: Array) -> dict[str, tuple[int, float]]:
    """By name, the number and the probability of each outcome that a chance state can have."""
    assert isinstance(game, Chance)
    chances, name = game.chances(state[None])[0], notation_of(game).outcome_text
    return {name(state, one): (one, float(chances[one])) for one in chances.nonzero()[0].tolist()}


def parse_outcome(game: Game, state: Array, name: str) -> int:
    """By its name here, or else by `outcome_name`. Case counts only where it tells two apart."""
    named = {text: number for text, (number, _) in outcomes_in(game, state).items()}
    outcomes = {notation_of(game).outcome_name(number): number for number in named.values()} | named
    lowered = {text.lower(): number for text, number in outcomes.items()}
    if (outcome := outcomes.get(name, lowered.get(name.lower()))) is None:
        raise InputError(f"chance is to move, with such as {next(iter(named))}, not {shown(name)}")
    return outcome


def is_content(line: str) -> bool:
    """Neither blank nor a comment."""
    return bool(line.strip(' \t,;"')) and not is_comment(line)


# A spreadsheet writes such as `#N/A` where a value should be, which is a fault and no remark.
HASH = r"#(?!N/A|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!|NAME\?)"
# A spreadsheet may quote or indent a comment. `#,moves` is a header, and `#5##3##1#` a grid's row.
_WHOLE_LINE = re.compile(rf"""[\s,;"]*+(?:(?!#[,;][^\W\d]|(?=#*\d)[#\d]{{9}}){HASH}|//|```)""")
_START = re.compile(HASH)


def is_comment(line: str) -> bool:
    return _WHOLE_LINE.match(line) is not None


def without_comment(text: str) -> str:
    return _START.split(text, maxsplit=1)[0]
