"""Plays a model against another project's engine, on one thread.

python -m benchmarks.outsiders chess --level 3 --games 100 --model runs/chess
python -m benchmarks.outsiders go --level 10 --games 50 --first 50
python -m benchmarks.outsiders renju ./pbrain-rapfi --nodes 25000 --games 200
python -m benchmarks.outsiders othello gtp-rhino --level 3 --model runs/othello

In chess both sides have the same clock, and in Go we have one. In the other games the engine's
effort is fixed, and ours follows the CPU time that the engine really uses.
"""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import chess.engine
import numpy as np

from benchmarks.commands import DATA, Figures, require_data
from zerodojo.actors.arena.match import Match, PlayedGame, result_of, scheduled, warm_up
from zerodojo.actors.arena.openings import Opening, distinct, play_at_random, with_symmetries
from zerodojo.actors.play.players import Budget, TreePlayer
from zerodojo.actors.search.interface import MAX_SIMULATIONS
from zerodojo.api.matches import read_openings
from zerodojo.api.players import budget_of, load_player
from zerodojo.games.game import Game
from zerodojo.games.powers.notation import notation_of
from zerodojo.games.registry import make_game
from zerodojo.interop.gomocup.opponent import GomocupPlayer
from zerodojo.interop.gtp.opponent import GtpPlayer
from zerodojo.interop.process import EnginePlayer, split_command
from zerodojo.interop.uci.opponent import UciPlayer

OTHELLO = Path(__file__).parent.parent / "examples" / "othello.py"
_LONG_CLOCK_SECONDS = 600
_RANDOM_MOVES = 6
"""Enough for thousands of Othello openings, and too few to decide a game."""
_TRIAL_CPU_SECONDS, _TRIAL_SECONDS = 0.3, 0.005
_TRIES = 3
"""On a busy machine an engine can lose a command, and that is no win of ours."""
_SHARE = 0.97
"""Of the engine's time, so that the last games' noise does not put us above it."""
_ENGINES = {"chess": "stockfish", "go": "gnugo", "othello": "gtp-rhino"}
_LEVELS, _SECONDS = {"chess": 3, "go": 10, "othello": 3}, {"chess": 0.1, "go": 0.3}
_CHESS_PLIES, _FAIR_CENTIPAWNS, _JUDGING_DEPTH, _GO_MOVES = 4, 60, 8, 2


def random_book(game: Game, moves: int) -> list[Opening]:
    rng = np.random.default_rng(0)
    return distinct(play_at_random(game, game.reset(game.levels, 2_000, rng), moves, rng))


def fair_openings(game: Game, command: list[str]) -> Iterator[Opening]:
    """Random ones of chess that the engine, at its full strength, takes to be about even."""
    with chess.engine.SimpleEngine.popen_uci(command) as judge:
        for opening in random_book(game, _CHESS_PLIES):
            board = chess.Board(notation_of(game).position_facts(opening.state)["fen"])
            found = judge.analyse(board, chess.engine.Limit(depth=_JUDGING_DEPTH), game=object())
            if abs(found["score"].white().score(mate_score=10_000)) <= _FAIR_CENTIPAWNS:
                yield opening


def play_by_the_clock(
    game: Game, model: str, engine: EnginePlayer, openings: Sequence[Opening], seconds: float
) -> Figures:
    """Each opening twice. A resignation is an ordinary end."""
    rng, played = np.random.default_rng(0), list[PlayedGame]()
    warm_up(game, player := load_player(game, model, budget_of(None, seconds, 1), rng), rng)
    match = Match(game, (player, engine), (rng, rng), one_at_a_time=True)
    for opening in openings:
        played += match.play(scheduled(game, [opening], 2))
        print(f"{len(played)} games: {result_of(played).score:.0%}", file=sys.stderr)
    ours, theirs = match.cpu_seconds_per_move
    faults = [one.forfeit for one in played if one.forfeit]
    return asdict(result_of(played)) | {
        "seconds": seconds,
        "our_cpu_ms_per_move": round(1000 * ours, 2),
        "engine_cpu_ms_per_move": round(1000 * theirs, 2),
        "resignations": sum(one.kind == "resign" for one in faults),
        "forfeits": [str(one) for one in faults if one.kind != "resign"],
    }


def play_at_equal_time(
    game: Game, model: str, engine: EnginePlayer, openings: Sequence[Opening], spare: Opening
) -> Figures:
    """Each opening twice. Games from `spare` come first, to learn the engine's pace."""
    rng = np.random.default_rng(0)
    player = load_player(game, model, Budget(MAX_SIMULATIONS, _TRIAL_SECONDS, 1), rng)
    assert isinstance(player, TreePlayer)
    warm_up(game, player, rng)
    trial = Match(game, (player, engine), (rng, rng), one_at_a_time=True)
    while trial.cpu_seconds[1] < _TRIAL_CPU_SECONDS:
        trial.play(scheduled(game, [spare], 2))
    player.seconds = trial.cpu_seconds_per_move[1]

    match, allowed = Match(game, (player, engine), (rng, rng), one_at_a_time=True), 0.0
    played: list[PlayedGame] = []
    for number, opening in enumerate(openings, 1):
        moves_before = match.moves[0]
        for _ in range(_TRIES):
            pair = match.play(scheduled(game, [opening], 2))
            if not (faults := [str(one.forfeit) for one in pair if one.forfeit]):
                break
            print(f"the engine forfeits, so the opening is played again: {faults}", file=sys.stderr)
        played += pair
        allowed += player.seconds * (match.moves[0] - moves_before)
        # What we have saved or overspent is shared among the moves to come.
        ours, theirs = match.cpu_seconds_per_move
        pace, to_come = _SHARE * theirs, max(1, len(openings) - number)
        wanted = pace + (pace - ours) * number / to_come
        # Forced and proven moves leave some of their time unused.
        player.seconds = float(np.clip(wanted, 0, 1.2 * pace) * allowed / match.cpu_seconds[0])
        print(f"{len(played)} games: {result_of(played).score:.0%}", file=sys.stderr)
    return asdict(result_of(played)) | {
        "our_cpu_ms_per_move": round(1000 * ours, 2),
        "engine_cpu_ms_per_move": round(1000 * theirs, 2),
        "within_its_time": ours <= theirs,
        "forfeits": [str(one.forfeit) for one in played if one.forfeit],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=["renju", *_ENGINES])
    parser.add_argument("command", nargs="?", help="the engine's, if it is not the usual one")
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="how many games to skip")
    parser.add_argument("--nodes", type=int, default=25_000, help="renju: the engine's, a move")
    parser.add_argument("--level", type=int, help="in the other games: the engine's")
    parser.add_argument("--seconds", type=float, help="chess, go: a move")
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    if not (text := options.command or _ENGINES.get(options.game)):
        parser.error("name the engine's command")
    command, end = split_command(text), options.first + options.games
    level = _LEVELS.get(options.game) if options.level is None else options.level
    seconds = _SECONDS.get(options.game) and (options.seconds or _SECONDS[options.game])
    game, effort = (
        make_game(OTHELLO if options.game == "othello" else options.game),
        {"level": level},
    )
    engine: EnginePlayer
    if options.game == "renju":
        require_data(options.data / "renju")
        effort = {"nodes": options.nodes}
        files = sorted((options.data / "renju").glob("openings_gomocup*"))
        book = distinct(with_symmetries(game, read_openings(game, files)))
        engine = GomocupPlayer(game, command, _LONG_CLOCK_SECONDS, [f"MAX_NODE {options.nodes}"])
    elif options.game == "chess":
        book = [*islice(fair_openings(game, command), max(0, end // 2 + 1))]
        engine = UciPlayer(game, f"{text}(Skill Level={level})", seconds, 1)
    else:
        book = random_book(game, _GO_MOVES if options.game == "go" else _RANDOM_MOVES)
        engine = GtpPlayer(game, [*command, f"--level={level}"], None)
    with closing(engine):
        if options.first % 2 or options.games % 2 or not 0 <= options.first < end < 2 * len(book):
            parser.error(f"--first and --games must be even, and add up to under {2 * len(book)}")
        openings = book[options.first // 2 : end // 2]
        if seconds:
            figures = play_by_the_clock(game, options.model, engine, openings, seconds)
        else:
            figures = play_at_equal_time(game, options.model, engine, openings, book[-1])
    print(json.dumps({"game": game.name, **effort, "first": options.first, **figures}))


if __name__ == "__main__":
    main()
