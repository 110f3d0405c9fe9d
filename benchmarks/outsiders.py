"""Plays a model against another project's engine, at equal CPU time on one thread.

python -m benchmarks.outsiders renju ./pbrain-rapfi --nodes 25000 --games 200
python -m benchmarks.outsiders othello gtp-rhino --level 3 --model runs/othello

The engine's effort is fixed, and ours follows the CPU time that the engine really uses.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np

from benchmarks.commands import DATA, Figures, require_data
from zerodojo.actors.arena.match import Match, PlayedGame, result_of, scheduled, warm_up
from zerodojo.actors.arena.openings import Opening, distinct, play_at_random, with_symmetries
from zerodojo.actors.play.players import Budget, TreePlayer
from zerodojo.actors.search.interface import MAX_SIMULATIONS
from zerodojo.api.matches import read_openings
from zerodojo.api.players import load_player
from zerodojo.games.game import Game
from zerodojo.games.registry import make_game
from zerodojo.interop.gomocup.opponent import GomocupPlayer
from zerodojo.interop.gtp import GtpPlayer
from zerodojo.interop.process import EnginePlayer, split_command

OTHELLO = Path(__file__).parent.parent / "examples" / "othello.py"
_LONG_CLOCK_SECONDS = 600
_RANDOM_MOVES = 6
"""Enough for thousands of Othello openings, and too few to decide a game."""
_TRIAL_CPU_SECONDS, _TRIAL_SECONDS = 0.3, 0.005
_TRIES = 3
"""On a busy machine an engine can lose a command, and that is no win of ours."""
_SHARE = 0.97
"""Of the engine's time, so that the last games' noise does not put us above it."""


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
    parser.add_argument("game", choices=["renju", "othello"])
    parser.add_argument("command", help="the engine's")
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="how many games to skip")
    parser.add_argument("--nodes", type=int, default=25_000, help="renju: the engine's, a move")
    parser.add_argument("--level", type=int, default=3, help="othello: the engine's")
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    command = split_command(options.command)
    engine: EnginePlayer
    if options.game == "renju":
        require_data(options.data / "renju")
        game, effort = make_game("renju"), {"nodes": options.nodes}
        files = sorted((options.data / "renju").glob("openings_gomocup*"))
        book = distinct(with_symmetries(game, read_openings(game, files)))
        engine = GomocupPlayer(game, command, _LONG_CLOCK_SECONDS, [f"MAX_NODE {options.nodes}"])
    else:
        game, effort = make_game(OTHELLO), {"level": options.level}
        rng = np.random.default_rng(0)
        book = distinct(play_at_random(game, game.reset(1, 2_000, rng), _RANDOM_MOVES, rng))
        engine = GtpPlayer(game, [*command, f"--level={options.level}"], None)
    with closing(engine):
        end = options.first + options.games
        if options.first % 2 or options.games % 2 or not 0 <= options.first < end < 2 * len(book):
            parser.error(f"--first and --games must be even, and add up to under {2 * len(book)}")
        openings = book[options.first // 2 : end // 2]
        figures = play_at_equal_time(game, options.model, engine, openings, book[-1])
    print(json.dumps({"game": game.name, **effort, "first": options.first, **figures}))


if __name__ == "__main__":
    main()
