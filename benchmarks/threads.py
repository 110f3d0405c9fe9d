"""One search on several threads against one thread: its speed, and a match at equal clock.

python -m benchmarks.threads renju --seconds 0.3
python -m benchmarks.threads connect4 --seconds 0.002 --games 400
"""

import argparse
import json
import time

import numpy as np

from benchmarks.commands import Figures
from zerodojo.actors.arena.match import Match, scheduled, warm_up
from zerodojo.actors.arena.openings import random_openings
from zerodojo.actors.play.players import Player, TreePlayer
from zerodojo.api.players import budget_of, load_player
from zerodojo.games.game import Game
from zerodojo.games.registry import make_game

_POSITIONS = 24


def speed(game: Game, players: list[Player], seconds: float) -> Figures:
    """Simulations a second by the clock, in searches that do not stop early."""
    counts, spent = np.zeros((2, 2))
    for opening in random_openings(game, _POSITIONS, np.random.default_rng(0), game.levels):
        for index, player in enumerate(players):
            assert isinstance(player, TreePlayer)
            started = time.monotonic()
            player.search.run(opening.state[None], player.simulations, deadline=started + seconds)
            spent[index] += time.monotonic() - started
            counts[index] += player.simulations - player.search.unspent
    many, one = (counts / spent).tolist()
    return {"one_thread": round(one), "threads": round(many), "ratio": round(many / one, 2)}


def strength(game: Game, players: list[Player], games: int) -> Figures:
    """The threads' score, and its 95% interval over pairs of games with one opening."""
    rng = np.random.default_rng(0)
    schedule = scheduled(game, random_openings(game, games // 2, rng, game.levels), games // 2 * 2)
    played = Match(game, players, (rng, rng), one_at_a_time=True).play(schedule)
    pairs = np.reshape([one.score for one in played], (-1, 2)).mean(axis=1)
    margin = 1.96 * pairs.std(ddof=1) / len(pairs) ** 0.5
    return {"games": len(played), "score": round(pairs.mean(), 3), "margin": round(margin, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=0.1, help="a move")
    parser.add_argument("--games", type=int, help="play a match, and do not measure the speed")
    options = parser.parse_args()
    game, rng, players = make_game(options.game), np.random.default_rng(0), list[Player]()
    for threads in (options.threads, 1):
        budget = budget_of(None, options.seconds, threads)
        players.append(load_player(game, options.model, budget, rng))
        warm_up(game, players[-1], rng)
    if options.games:
        print(json.dumps(strength(game, players, options.games)))
    else:
        print(json.dumps(speed(game, players, options.seconds)))


if __name__ == "__main__":
    main()
