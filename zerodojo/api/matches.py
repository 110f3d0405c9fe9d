"""`match`."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np

from zerodojo.actors.match import (
    MatchResult,
    Metered,
    PlayedGame,
    finish_games,
    play_games,
    points_in,
    result_of,
    warm_up,
)
from zerodojo.actors.openings import (
    Opening,
    distinct,
    random_openings,
    repeated,
    with_luck,
    with_symmetries,
)
from zerodojo.actors.players import Player
from zerodojo.api.models import GameName, game_for
from zerodojo.api.options import option
from zerodojo.api.players import (
    Side,
    Who,
    budget_of,
    load_player,
    model_of,
    speaks_gtp,
    start_engine,
)
from zerodojo.api.positions import position_of
from zerodojo.api.reading import read_entries
from zerodojo.api.ruled_matches import open_by_rule, ruled_start, save_ruled_games
from zerodojo.api.saving import check_record_path, save_records
from zerodojo.base.checks import check_range
from zerodojo.base.consent import takes_consent
from zerodojo.base.errors import InputError
from zerodojo.games.chance import is_over
from zerodojo.games.game import Game
from zerodojo.interop import gtp
from zerodojo.interop.process import EnginePlayer

MOST_GAMES = _MOST_OPENINGS = 100_000


@takes_consent
def match(
    game: GameName,
    a: Who,
    b: Who,
    *,
    games: int = 100,
    simulations: int | None = None,
    seconds: float | None = None,
    threads: int | None = None,
    openings: Sequence[str | os.PathLike[str]] = (),
    opening_rule: str | None = None,
    save: str | os.PathLike[str] | None = None,
    size: int | None = None,
    rule: str | None = None,
    players: int | None = None,
    seed: int = 0,
    trust: bool = False,
    force: bool = False,
) -> MatchResult:
    """Play `a` against `b` from varied openings, by default at 200 simulations a move.

    `openings` are files of positions to start from, and `save` is a file for the games. Under
    an `opening_rule`, such as `swap2`, the players agree on each opening and on their colours.
    """
    rules = game_for(game, model_of(a), model_of(b), size=size, rule=rule, players=players)
    check_range(option("games"), games, 1, MOST_GAMES)
    check_range(option("seed"), seed, 0)
    budget = budget_of(simulations, seconds, threads)
    files = [openings] if isinstance(openings, str | os.PathLike) else openings
    sides = Side(a, budget), Side(b, budget)
    paths, record = [*map(Path, files)], Path(save) if save else None
    played, details = play_sides(rules, sides, games, seed, paths, record, (), opening_rule)
    return result_of(played, details, rules.players)


def play_sides(
    game: Game,
    sides: Sequence[Side],
    games: int,
    seed: int,
    opening_files: Sequence[Path] = (),
    save: Path | None = None,
    openings: Sequence[Opening] = (),
    opening_rule: str | None = None,
) -> tuple[list[PlayedGame], dict[str, Any]]:
    """The games and the details of a match in which each side has a budget of its own."""
    if game.players == 1:
        raise InputError(f"{game.name} has one player, so it has no matches; eval measures a model")
    check_record_path(game, save)
    start = ruled_start(game, opening_rule, opening_files)
    details: dict[str, Any] = {}
    with ExitStack() as stack:
        engines: dict[str, EnginePlayer] = {}
        for letter, side in zip("AB", sides, strict=True):
            if engine := start_engine(game, side):
                engines[letter] = stack.enter_context(closing(engine))
        count, as_moves = -(-games // game.players), any(speaks_gtp(one.player) for one in sides)
        if not start:
            openings = openings or openings_for(game, count, seed, opening_files, as_moves)
        in_turn = bool(engines) or any(side.budget.seconds is not None for side in sides)
        loaded = []
        for number, (letter, side) in enumerate(zip("AB", sides, strict=True), 1):
            player: Player | None = engines.get(letter)
            if player is None:
                rng = np.random.default_rng([seed, number])
                player = load_player(game, side.player, side.budget, rng, one_game=in_turn)
                warm_up(game, player, rng)
            loaded.append(player)
        if start:
            played, details = open_by_rule(start, sides, loaded, games, seed)
        players = dict(zip("AB", map(Metered, loaded), strict=True))
        if start:
            finish_games(game, players["A"], players["B"], played, in_turn)
        else:
            played = play_games(game, players["A"], players["B"], games, openings, in_turn)
    if save and start:
        save_ruled_games(start, save, sides, played)
    elif save:
        save_records(game, save, [(one.start, one.moves) for one in played])
    cpu = {letter: round(player.cpu_seconds_per_move, 6) for letter, player in players.items()}
    details = {"cpu_seconds_per_move": cpu} | points_in(game, played) | details
    if engines:
        slowest = {letter: round(one.slowest_seconds, 3) for letter, one in engines.items()}
        details |= {"forfeits": _forfeits(played), "slowest_move_seconds": slowest}
    return played, details


def _forfeits(played: Sequence[PlayedGame]) -> list[dict[str, Any]]:
    return [
        {
            "game": number,
            "side": "A" if one.lead < 0 else "B",
            "kind": one.forfeit.kind,
            "reason": str(one.forfeit),
        }
        for number, one in enumerate(played, 1)
        if one.forfeit
    ]


def openings_for(
    game: Game, count: int, seed: int, files: Sequence[Path], as_moves: bool
) -> list[Opening]:
    if files:
        openings = list(with_symmetries(game, read_openings(game, files, as_moves)))
    else:
        openings = random_openings(game, count, np.random.default_rng(seed), game.levels)
    if as_moves and not (openings := [one for one in openings if gtp.can_be_told(game, one)]):
        raise InputError(f"GTP needs one starting position, and {game.name} has several")
    if files or as_moves:
        return with_luck(repeated(distinct(openings), count), np.random.default_rng(seed))
    return openings


def read_openings(game: Game, paths: Sequence[Path], as_moves: bool = False) -> list[Opening]:
    """With `as_moves`, each must be written as the moves that lead to it."""
    openings: list[Opening] = []
    for entry in (entry for path in paths for entry in read_entries(game, path)):
        place = f"{entry.source}, line {entry.line}"
        if entry.state is None:
            raise InputError(f"{place}: {entry.error}")
        if entry.game.actions != game.actions:
            raise InputError(f"{place}: the opening is for another board; set {option('size')}")
        if (seats := entry.game.players) != game.players:
            raise InputError(
                f"{place}: the opening is for {seats} players; set {option('players')}"
            )
        if is_over(game, entry.state[None])[0]:
            raise InputError(f"{place}: that game is over, and so is no opening")
        if len(openings) == _MOST_OPENINGS:
            raise InputError(f"{place}: there are more than {_MOST_OPENINGS:,} openings")
        position = position_of(entry)
        moves = position._start_and_moves()[1] if as_moves else ()
        openings.append(Opening(entry.state, moves, returns=position._returns))
        if as_moves and not gtp.can_be_told(game, openings[-1]):
            raise InputError(f"{place}: a GTP engine needs an opening as moves from the start")
    return openings
