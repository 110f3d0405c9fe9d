"""`match`."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zerodojo.actors.match import (
    PlayedGame,
    play_games,
    random_openings,
    result_of,
    with_symmetries,
)
from zerodojo.actors.players import Player
from zerodojo.actors.strength import match_figures
from zerodojo.base.errors import InputError
from zerodojo.cli.output import emit
from zerodojo.cli.saving import check_record_path, save_records
from zerodojo.games.game import Array, Game
from zerodojo.interop.gomocup.opponent import EnginePlayer, engine_command
from zerodojo.models import Budget, load_player
from zerodojo.reading import read_positions
from zerodojo.run.tracking.terminal import describe_strength

_ENGINE_SECONDS = 1.0
_MOST_OPENINGS = 100_000


@dataclass(frozen=True)
class MatchOptions:
    games: int
    budget: Budget
    seed: int
    openings: Sequence[str]
    save: Path | None


def match(game: Game, names: tuple[str, str], options: MatchOptions, as_json: bool) -> None:
    if game.players == 1:
        raise InputError(f"{game.name} has one player; use eval to measure a model")
    check_record_path(game, options.save)
    count = -(-options.games // game.players)
    if options.openings:
        openings = with_symmetries(game, _read_openings(game, options.openings), count)
    else:
        openings = random_openings(game, count, np.random.default_rng(options.seed), game.levels)
    with ExitStack() as stack:
        players = [_open(game, name, options, side, stack) for side, name in enumerate(names, 1)]
        engines = {
            side: player
            for side, player in zip("AB", players, strict=True)
            if isinstance(player, EnginePlayer)
        }
        in_turn = bool(engines) or options.budget.seconds is not None
        played = play_games(game, players[0], players[1], options.games, openings, in_turn)
    result = result_of(played)
    figures = match_figures(result)
    if engines:
        figures["forfeits"] = _forfeits(played)
        figures["slowest_move_seconds"] = {
            side: round(engine.slowest_seconds, 3) for side, engine in engines.items()
        }
    text = (
        f"{names[0]} against {names[1]}: {result.wins} wins, {result.draws} draws,"
        f" {result.losses} losses; score {describe_strength(figures)};"
        f" {result.distinct_games} distinct games"
    )
    emit(figures, text, as_json)
    if options.save:
        save_records(game, options.save, [(one.start, one.moves) for one in played])


def _open(game: Game, name: str, options: MatchOptions, side: int, stack: ExitStack) -> Player:
    budget = options.budget
    if command := engine_command(name):
        engine = EnginePlayer(game, command, budget.seconds or _ENGINE_SECONDS)
        return stack.enter_context(closing(engine))
    return load_player(game, name, budget.simulations, [options.seed, side], seconds=budget.seconds)


def _forfeits(played: Sequence[PlayedGame]) -> list[dict[str, object]]:
    forfeits: list[dict[str, object]] = []
    for number, one in enumerate(played, 1):
        if one.forfeit:
            side, kind, reason = "A" if one.lead < 0 else "B", one.forfeit.kind, str(one.forfeit)
            print(f"{side} forfeits game {number}: {reason}", file=sys.stderr)
            forfeits.append({"game": number, "side": side, "kind": kind, "reason": reason})
    return forfeits


def _read_openings(game: Game, paths: Sequence[str]) -> Array:
    states: list[Array] = []
    for entry in (entry for path in paths for entry in read_positions(game, path)):
        place = f"{entry.source}, line {entry.line}"
        if entry.state is None:
            raise InputError(f"{place}: {entry.error}")
        if entry.game.actions != game.actions:
            raise InputError(f"{place}: the opening is for another board; set --size")
        if not game.legal(entry.state[None]).any():
            raise InputError(f"{place}: that game is over, and so is no opening")
        if len(states) == _MOST_OPENINGS:
            raise InputError(f"{place}: there are more than {_MOST_OPENINGS:,} openings")
        states.append(entry.state)
    return np.stack(states)
