"""The games of a match in any game's own names, as results and as JSON Lines that read back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from zerodojo.actors.arena.match import MatchGame, PlayedGame
from zerodojo.actors.arena.openings import START, Opening, is_named_start, start_of
from zerodojo.base.errors import InputError, one_line, prefixed
from zerodojo.games.game import Array, Game
from zerodojo.games.play.chance import awaits_chance, is_over
from zerodojo.games.powers import CandidateMoves, Symmetries
from zerodojo.games.powers.notation import Record, notation_of, parse_outcome
from zerodojo.games.powers.trees import RecordedMoves
from zerodojo.games.reading.mapper import Mapper
from zerodojo.games.registry import game_names, make_game

FORMAT, SUFFIXES = 1, (".jsonl", ".txt")
_RESULTS = {1: "1-0", 0.5: "1/2-1/2", 0: "0-1"}


class SavedGame(NamedTuple):
    game: Game
    final: Array
    text: str
    """In the default notation, which has no word for a symmetry."""
    history: tuple[Array, Sequence[str | int]]


def games_of(game: Game, played: Sequence[PlayedGame]) -> Iterator[MatchGame]:
    opening: Opening | None = None
    for one in played:
        if one.opening is not opening:
            names, symmetry = _named(game, opening := one.opening)
        facts = one.score, one.seat, list(one.returns), one.opening.start, symmetry
        yield MatchGame(names, one.names, *facts)


def _named(game: Game, opening: Opening) -> tuple[list[str], int]:
    """Its moves, and the symmetry that its start needs. An empty board needs none."""
    if not opening.moves:
        return [], opening.symmetry
    states = start_of(game, opening.start)[None]
    turned = game.transform(states, opening.symmetry) if opening.symmetry else states  # type: ignore[attr-defined]
    names, symmetry = [], 0 if np.array_equal(states, turned) else opening.symmetry
    if not isinstance(game, CandidateMoves):
        for move in opening.moves:
            names.append(notation_of(game).move_text(turned[0], move))
            turned = game.step(turned, np.array([move]))[0]
    return names or [*map(str, opening.moves)], symmetry


def json_lines(
    game: Game, games: Sequence[MatchGame], names: Sequence[str], options: Mapping[str, Any]
) -> Iterator[str]:
    """`names` are A's and B's, and `options` are those that the game was made with."""
    for one in games:
        record = {"zerodojo": FORMAT, "game": game.name, **options}
        record["seats"] = [names[seat != one.seat] for seat in range(game.players)]
        if game.players == 2:
            record["result"] = _RESULTS[1 - one.result if one.seat else one.result]
        rare = {"returns": one.returns, "start": one.start, "symmetry": one.symmetry}
        record |= {key: value for key, value in rare.items() if value and value != START}
        record |= {"opening_moves": len(one.opening), "moves": [*one.opening, *one.moves]}
        yield f"{json.dumps(record)}\n"


def passing_saved_games(mapper: Mapper) -> Mapper:
    """It then gives a saved game whole, where it would pick out the moves and lose their start."""
    read_tree = mapper.read_tree

    def read(value: Any, line: int, is_named: bool = True) -> list[Record]:
        if isinstance(value, dict) and {"zerodojo", "moves"} <= value.keys():
            return [(getattr(value, "line", line), json.dumps(value))]
        is_episode = isinstance(value, dict) and {"format", "steps", "start"} <= value.keys()
        if is_episode and not _starts_at_first_move(mapper.game, value["start"]):
            fault = "the episode's opening moves are not stored; read it with Run.episodes"
            return [(getattr(value, "line", line), InputError(fault))]
        return read_tree(value, line, is_named)

    vars(mapper)["read_tree"] = read
    return mapper


def _starts_at_first_move(game: Game, drawing: object) -> bool:
    start = game.reset(game.levels, 1, np.random.default_rng(0))[0]
    return drawing == notation_of(game).draw(start)


def is_saved_game(text: str) -> bool:
    return text.startswith("{") and '"zerodojo":' in text


def read_saved_game(game: Game, line: str) -> SavedGame:
    """A built-in game takes its size, rule, players and komi from the line."""
    try:
        record = json.loads(line)
        moves, start, symmetry = record["moves"], record.get("start", START), record.get("symmetry")
        version, name, seats = record["zerodojo"], record["game"], len(record["seats"])
        is_whole = isinstance(moves, list) and all(isinstance(one, str) for one in (start, *moves))
    except (ValueError, TypeError, KeyError):
        is_whole = False
    if not is_whole or version != FORMAT:
        raise InputError("the saved game is damaged, or needs a newer zerodojo")
    if name != game.name:
        raise InputError(f"the game is of {one_line(name, 40)}, not {game.name}")
    options = {key: record[key] for key in ("size", "rule", "players", "komi") if key in record}
    if options and name in game_names():
        kinds = {"komi": int | float}
        if not all(isinstance(one, kinds.get(key, int | str)) for key, one in options.items()):
            raise InputError("size, rule and players are numbers or names, and komi is a number")
        game = make_game(name, **options)
    if seats != game.players:
        raise InputError(f"the game is for {seats} players, not {game.players}")
    first = state = start_of(game, start)
    before: Sequence[str | int] = []
    if symmetry:
        count = len(game.move_symmetries) if isinstance(game, Symmetries) else 0
        if type(symmetry) is not int or not 0 < symmetry < count:
            raise InputError(f"{game.name} has no symmetry {one_line(symmetry, 20)}")
        first = state = game.transform(state[None], symmetry)[0]  # type: ignore[attr-defined]
    elif not is_named_start(start):
        first, before = notation_of(game).position_history(start, state)
    for number, move in enumerate(moves, 1):
        with prefixed(f"move {number}"):
            state = _after(game, state, move)
    text = "" if symmetry else " ".join([start, *moves]).removeprefix(f"{START} ")
    return SavedGame(game, state, text, (first, [*before, *moves]))


def _after(game: Game, state: Array, name: str) -> Array:
    if is_over(game, state[None])[0]:
        raise InputError("the game is over")
    if awaits_chance(game, state[None])[0]:
        move = parse_outcome(game, state, name)
    elif isinstance(game, RecordedMoves) and (recorded := game.recorded_move(state, name, True)):
        return recorded[0][0][0]
    else:
        state, move = notation_of(game).enter_move(state, name)
    return game.step(state[None], np.array([move]))[0][0]
