"""How even the agent's openings are, and what choosing by values is worth.

python -m benchmarks.opening_rules [--games 60] [--simulations 200]
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from zerodojo.actors.arena.match import Match, PlayedGame, result_of
from zerodojo.actors.arena.negotiators import RandomNegotiator, ruled_games
from zerodojo.actors.arena.openings import Opening
from zerodojo.actors.play.players import Budget
from zerodojo.api.players import load_negotiator, load_player
from zerodojo.games.play.opening_rules import Negotiation, rules_of
from zerodojo.games.powers.notation import notation_of
from zerodojo.games.registry import make_game


def show(test: str, played: Sequence[PlayedGame]) -> None:
    result = result_of(played)
    score, *interval = (round(one, 3) for one in (result.score, *result.interval))
    row = {"test": test, "games": len(played), "score": score, "interval": interval}
    print(json.dumps(row), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="renju")
    parser.add_argument("--games", type=int, default=60)
    parser.add_argument("--simulations", type=int, default=200)
    options = parser.parse_args()
    game, budget, rng = (
        make_game(options.game),
        Budget(options.simulations),
        np.random.default_rng(0),
    )
    player = load_player(game, "shipped", budget, rng)
    by_values = load_negotiator(game, "shipped", budget, rng, player)
    finished = Match(game, (player, player), (rng, rng)).play

    # Two fixed players would repeat one game, so White tries each reply near the centre.
    near = [f"{column}{row}" for column in "fghij" for row in range(6, 11)]
    starts = [notation_of(game).parse(f"h8 {reply}") for reply in near if reply != "h8"]
    free = finished([PlayedGame(Opening(state)) for state in starts])
    show("Black with no rule", free)
    for rule in rules_of(game):
        start = Negotiation.start(game, rule)
        even = finished(ruled_games(start, [by_values, by_values], options.games))
        show(
            f"Black under {rule}",
            [replace(one, lead=-one.lead, seat=0) if one.seat else one for one in even],
        )
        uneven = finished(ruled_games(start, [by_values, RandomNegotiator(rng)], options.games))
        show(f"values against chance under {rule}", uneven)


if __name__ == "__main__":
    main()
