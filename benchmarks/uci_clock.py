"""Plays `zerodojo engine chess` on a very fast clock, and counts its losses on time.

python -m benchmarks.uci_clock --games 100 --clock 1 --increment 0.01

python-chess keeps the clock, so all the overhead counts. Every other game has no increment. The
opponent is Stockfish at a low depth, which answers at once and makes for long games.
"""

import argparse
import json
import sys
import time

import chess
from chess.engine import Limit, SimpleEngine


def play_game(
    ours: SimpleEngine, theirs: SimpleEngine, colour: bool, left: float, increment: float
) -> tuple[float, int]:
    """The least time that our clock showed, and the number of moves."""
    board, least, game = chess.Board(), left, object()
    while not board.is_game_over():
        if board.turn == colour:
            limit = Limit(
                white_clock=left, black_clock=left, white_inc=increment, black_inc=increment
            )
            asked = time.monotonic()
            move = ours.play(board, limit, game=game).move
            left -= time.monotonic() - asked
            least, left = min(least, left), left + increment
        else:
            move = theirs.play(board, Limit(depth=4)).move
        assert move
        board.push(move)
    return least, board.fullmove_number


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--clock", type=float, default=1.0, help="seconds a game")
    parser.add_argument("--increment", type=float, default=0.01, help="seconds a move")
    options = parser.parse_args()
    command = [sys.executable, "-m", "zerodojo", "engine", "chess", "--model", options.model]
    with SimpleEngine.popen_uci(command) as ours, SimpleEngine.popen_uci("stockfish") as theirs:
        theirs.configure({"Skill Level": 10})
        ours.play(chess.Board(), Limit(nodes=1))
        games = [
            play_game(ours, theirs, number % 4 < 2, options.clock, options.increment * (number % 2))
            for number in range(options.games)
        ]
    least, moves = zip(*games, strict=True)
    figures = {
        "games": len(games),
        "lost_on_time": sum(one <= 0 for one in least),
        "least_seconds_left": round(min(least), 3),
        "moves": sum(moves),
        "longest_game": max(moves),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
