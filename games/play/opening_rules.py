"""The tournament rules by which two players agree on the first stones, and on who has Black.

The players are seats 0 and 1. Seat 0 opens, and holds Black until someone swaps. A swap never
changes a stone: the colours go down by turns, whoever places them.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.powers.notation import notation_of
from zerodojo.games.powers.stones import Point, StoneBoard
from zerodojo.games.powers.territory import Territory

Kind = Literal["stone", "choice", "number", "offer", "pick"]
BLACK, WHITE = 0, 1
COLOURS = ("black", "white")
TWO, TEN = "two", "ten"
MOST_DECLARED = 8
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_TURNS = [
    np.array(rows)
    for x in (1, -1)
    for y in (1, -1)
    for rows in ([[x, 0], [0, y]], [[0, x], [y, 0]])
]


class Stage(NamedTuple):
    kind: Kind
    by: int | None = None
    """The colour whose holder acts, where that is not the colour to move."""
    square: int | None = None
    """The side of the central square that a stone must be in."""
    further: str | None = None
    """What a player may choose instead of a colour."""


_SWAP = Stage("choice")
_OFFERS = (Stage("offer"), Stage("pick", WHITE))
_RULES = {
    "swap2": (*[Stage("stone", BLACK)] * 3, Stage("choice", further=TWO)),
    "taraguchi-10": (
        *(stage for side in (1, 3, 5) for stage in (Stage("stone", square=side), _SWAP)),
        Stage("stone", square=7),
        Stage("choice", further=TEN),
        Stage("stone", square=9),
        _SWAP,
    ),
    "soosorv-8": (
        *(Stage("stone", BLACK, side) for side in (1, 3, 5)),
        _SWAP,
        Stage("stone"),
        Stage("number", WHITE),
        _SWAP,
        *_OFFERS,
    ),
}
TITLES = {"swap2": "Swap2", "taraguchi-10": "Taraguchi-10", "soosorv-8": "Soosõrv-8"}
SWAP2 = "swap2"


def rules_of(game: Game) -> tuple[str, ...]:
    """A rule with central squares needs a board that has a centre."""
    if not isinstance(game, StoneBoard) or isinstance(game, Territory):
        return ()
    centred = {name for name, stages in _RULES.items() if any(one.square for one in stages)}
    return tuple(name for name in _RULES if game.size % 2 or name not in centred)


def rule_called(text: str) -> str | None:
    """The name of the rule, however it is spelt: Soosõrv-8, soosyrv8 and soosorv are one."""
    letters = re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", text[:40]).lower())
    spellings = {
        spelling: name
        for name in _RULES
        for spelling in (name.replace("-", ""), name.partition("-")[0])
    }
    return spellings.get(letters.replace("soosyrv", "soosorv"))


@dataclass(frozen=True, eq=False)
class Negotiation:
    """A moment in an opening. `after` gives the next one."""

    game: StoneBoard
    rule: str
    state: Array
    stages: tuple[Stage, ...]
    """Those that are still to come."""
    moves: tuple[int, ...] = ()
    black: int = 0
    """The seat that holds Black."""
    declared: int = 0
    """How many fifth moves are to be offered, once that is known."""
    offers: tuple[int, ...] = ()

    @classmethod
    def start(cls, game: Game, rule: str) -> "Negotiation":
        if not isinstance(game, StoneBoard) or isinstance(game, Territory):
            raise InputError(f"{game.name} has no opening rules; they are for five in a row")
        if (name := rule_called(str(rule))) is None:
            known = ", ".join(_RULES)
            raise InputError(f"unknown opening rule {shown(str(rule))}; the rules are {known}")
        if name not in rules_of(game):
            raise InputError(
                f"{TITLES[name]} starts in the centre, and a {game.size}x{game.size} board has none"
            )
        return cls(game, name, game.set_up([], [], BLACK), _RULES[name])

    @property
    def done(self) -> bool:
        return not self.stages

    @property
    def kind(self) -> Kind | None:
        return self.stages[0].kind if self.stages else None

    @property
    def turn(self) -> int:
        """The colour of the next stone."""
        return len(self.moves) % 2

    @property
    def actor(self) -> int:
        """The seat that acts; at the end, the one that makes the next move."""
        by = self.stages[0].by if self.stages else None
        return self.black ^ (self.turn if by is None else by)

    @property
    def choices(self) -> tuple[str, ...]:
        if self.kind == "number":
            return tuple(map(str, range(1, MOST_DECLARED + 1)))
        if self.kind == "choice":
            return (*COLOURS, further) if (further := self.stages[0].further) else COLOURS
        return ()

    @cached_property
    def points(self) -> tuple[int, ...]:
        """The moves that may be placed, offered or picked."""
        if self.kind not in ("stone", "offer"):
            return self.offers if self.kind == "pick" else ()
        barred = {twin for offer in self.offers for twin in self.twins_of(offer)}
        legal = np.flatnonzero(self.game.legal(self.state[None])[0]).tolist()
        return tuple(move for move in legal if move not in barred and self._is_within(move))

    @property
    def prompt(self) -> str:
        if self.done:
            return f"The opening is over, and {COLOURS[self.turn].title()} is to move."
        stage = self.stages[0]
        if stage.kind == "stone":
            stone = f"the {_ORDINALS[len(self.moves)]} stone, a {COLOURS[self.turn]} one"
            return f"Place {stone}, {_place_of(stage.square)}."
        if stage.kind == "number":
            return f"Declare how many fifth moves Black must offer, from 1 to {MOST_DECLARED}."
        if stage.kind == "offer":
            rest = ", not symmetrical to an earlier one" * bool(self.offers)
            return f"Offer fifth move {len(self.offers) + 1} of {self.declared}{rest}."
        if stage.kind == "pick":
            return f"Pick Black's fifth move from {self._listed(self.offers)}."
        further = {
            TWO: ", or two to place two more stones and let the opponent choose",
            TEN: ", or ten to keep Black and offer ten fifth moves",
            None: "",
        }[stage.further]
        owed = f" Black must offer {_fifth_moves(self.declared)}." * bool(self.declared)
        return f"Choose black or white{further}. {COLOURS[self.turn].title()} moves next.{owed}"

    def after(self, text: str) -> "Negotiation":
        """`text` is a point or one of `choices`. If it is not allowed, InputError says why."""
        if self.done:
            raise InputError("the opening is over")
        if self.kind == "choice":
            return self._after_choice(self._choice_in(text))
        if self.kind == "number":
            return replace(self, stages=self.stages[1:], declared=int(self._choice_in(text)))
        move = self._move_in(text)
        if self.kind == "offer":
            offers = (*self.offers, move)
            return replace(self, stages=self.stages[len(offers) == self.declared :], offers=offers)
        state = self.game.step(self.state[None], np.array([move]))[0][0]
        moves = (*self.moves, move)
        return replace(self, state=state, stages=self.stages[1:], moves=moves, offers=())

    def deed(self, text: str) -> str:
        """An allowed action in words, to follow the name of whoever takes it."""
        if self.kind == "number":
            return f"declares {_fifth_moves(int(self._choice_in(text)))}"
        if self.kind == "choice":
            deeds = {TWO: "will place two more stones", TEN: "will offer ten fifth moves"}
            choice = self._choice_in(text)
            return deeds.get(choice, f"takes {choice.title()}")
        name = self.name_of(self._move_in(text))
        if self.kind == "stone":
            return f"places a {COLOURS[self.turn]} stone on {name}"
        return f"offers {name}" if self.kind == "offer" else f"picks {name}"

    def name_of(self, move: int) -> str:
        return notation_of(self.game).move_name(int(move))

    def twins_of(self, move: int) -> set[int]:
        """The moves that give the same shape as this one, which is among them.

        As in tournaments, the shape counts wherever it lies, and the edges of the board do not.
        """
        point, size = np.array(self.game.point_of(move)), self.game.size
        images = ((turn @ point + shift).tolist() for turn, shift in self._symmetries)
        return {self.game.move_of(Point(*at)) for at in images if 0 <= min(at) <= max(at) < size}

    @cached_property
    def _symmetries(self) -> list[tuple[Array, Array]]:
        """The turns and mirrors, each with a shift, that leave the stones as they are."""
        centre = np.full((1, 2), self.game.size // 2)
        stones = np.array([self.game.point_of(move) for move in self.moves] or centre)
        found = []
        for turn in _TURNS:
            images = stones @ turn.T
            shift = stones.min(axis=0) - images.min(axis=0)
            if _by_colour(images + shift) == _by_colour(stones):
                found.append((turn, shift))
        return found

    def _after_choice(self, choice: str) -> "Negotiation":
        if choice == TWO:
            return replace(self, black=self.actor, stages=(*[Stage("stone", BLACK)] * 2, _SWAP))
        if choice == TEN:
            return replace(self, stages=_OFFERS, declared=10)
        return replace(self, black=self.actor ^ COLOURS.index(choice), stages=self.stages[1:])

    def _choice_in(self, text: str) -> str:
        word = text.strip().lower()
        if self.kind == "choice":
            own, other = COLOURS[self.turn], COLOURS[1 - self.turn]
            word = {"swap": other, "stay": own, "2": TWO, "10": TEN}.get(word, word)
        if word not in self.choices:
            *some, last = self.choices
            raise InputError(f"{shown(text)} is not one of {', '.join(some)} or {last}")
        return word

    def _move_in(self, text: str) -> int:
        _, move = notation_of(self.game).enter_move(self.state, text)
        if move in self.points:
            return move
        name = self.name_of(move)
        if self.kind == "pick":
            raise InputError(f"{name} was not offered; the offers are {self._listed(self.offers)}")
        if move in self.offers:
            raise InputError(f"{name} is offered already")
        if twins := [offer for offer in self.offers if move in self.twins_of(offer)]:
            raise InputError(f"{name} is symmetrical to the offer {self.name_of(twins[0])}")
        stone = _ORDINALS[len(self.moves)]
        raise InputError(f"the {stone} stone goes {_place_of(self.stages[0].square)}, not {name}")

    def _is_within(self, move: int) -> bool:
        square, centre = self.stages[0].square, self.game.size // 2
        return not square or all(abs(at - centre) <= square // 2 for at in self.game.point_of(move))

    def _listed(self, moves: Iterable[int]) -> str:
        return ", ".join(map(self.name_of, moves))


def _by_colour(stones: Array) -> set[tuple[int, ...]]:
    return {(number % 2, *point) for number, point in enumerate(stones.tolist())}


def _place_of(square: int | None) -> str:
    if square is None:
        return "anywhere on the board"
    return "in the centre" if square == 1 else f"within the central {square}x{square} square"


def _fifth_moves(count: int) -> str:
    return f"{count} fifth move{'s' * (count > 1)}"
