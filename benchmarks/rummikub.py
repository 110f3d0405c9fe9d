"""Measures Rummikub: the optimiser beside `rummikub-solver`, and the model's strength.

pip install rummikub-solver
python -m benchmarks.rummikub optimiser strength
"""

import json
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.commands import Figures, require_data, run_named_tests
from zerodojo import make_game
from zerodojo.actors.arena.match import Match, points_in, result_of, scheduled
from zerodojo.actors.arena.openings import random_openings
from zerodojo.actors.play.players import Budget, Player
from zerodojo.actors.search.interface import SearchResult
from zerodojo.api.players import load_player
from zerodojo.games.game import Array, Game
from zerodojo.games.rummikub.game import MAX_TILES_SCORES, Rummikub
from zerodojo.games.rummikub.optimiser import best_plays
from zerodojo.games.rummikub.position import PlayerView, read_position
from zerodojo.games.rummikub.rules import DRAW
from zerodojo.games.rummikub.tiles import FACE_VALUES, list_tiles
from zerodojo.run.models import shipped_file


def optimiser(_model: str, data: Path) -> Figures:
    """Each time is of one call, and includes laying the table out."""
    require_data(data)
    lines = [
        line for path in sorted(data.glob("*.jsonl")) for line in path.read_text().splitlines()
    ]
    cases = [(read_position(line), json.loads(line)) for line in lines]
    peer = import_module("rummikub_solver")
    rules = peer.RuleSet()
    _ours(cases[-1][0], MAX_TILES_SCORES)
    _theirs(peer, rules, cases[-1][0])
    ours, theirs, wrong = [], [], 0
    for position, answer in cases:
        play, seconds = _ours(position, MAX_TILES_SCORES)
        wrong += len(play) != answer["max_tiles"]
        ours.append(seconds)
        if "max_points" in answer:
            wrong += FACE_VALUES[_ours(position, FACE_VALUES)[0]].sum() != answer["max_points"]
        theirs.append(_theirs(peer, rules, position))
    figures: Figures = {"positions": len(cases), "not_optimal": int(wrong)}
    times = 1000 * np.array([ours, theirs])
    measures = {"median": np.median(times, axis=1), "mean": times.mean(1), "worst": times.max(1)}
    for name, (one, other) in measures.items():
        figures[name] = {"ms": round(one, 3), "peer": round(other, 1), "ratio": round(other / one)}
    return figures


def strength(model: str, _data: Path, games: int = 1_000) -> Figures:
    """At 32 simulations, unless a name says otherwise."""
    winner = str(shipped_file(make_game("rummikub", rule="win")))
    matches = {
        "vs_the_model_for_winning": (model, winner, 2, games),
        "vs_patient": (model, "patient", 2, games),
        "vs_max_tiles": (model, "max-tiles", 2, games),
        "vs_two_patient": (model, "patient", 3, games // 4),
        "vs_three_patient": (model, "patient", 4, games // 4),
        "alone_vs_max_tiles": (f"{model}@0", "max-tiles", 2, games // 2),
        "untrained_vs_patient": ("untrained", "patient", 2, games // 5),
        "untrained_vs_max_tiles": ("untrained", "max-tiles", 2, games // 5),
        "untrained_alone": ("untrained@0", "max-tiles", 2, games // 5),
    }
    return {name: _match(*arguments) for name, arguments in matches.items()}


class _Watched(Player):
    """Notes the size of the rack, and whether the player draws, at each turn."""

    def __init__(self, player: Player) -> None:
        self._player, self.turns = player, list[Array]()

    def choose(self, game: Game, states: Array, rng: Generator) -> Array:
        return self.decisions(game, states, rng).moves

    def decisions(self, game: Game, states: Array, rng: Generator | None = None) -> SearchResult:
        assert isinstance(game, Rummikub)
        choices = self._player.decisions(game, states, rng)
        sizes = game.racks(states).sum(axis=2)[np.arange(len(states)), game.to_move(states)]
        self.turns.append(np.column_stack([sizes, choices.moves == DRAW]))
        return choices


def _match(first: str, second: str, players: int, games: int) -> Figures:
    game, rng = Rummikub(players, "points"), np.random.default_rng(0)
    openings = random_openings(game, -(-games // players), rng, game.levels)
    own, other = (load_player(game, name, Budget(32), rng) for name in (first, second))
    watched = _Watched(own)
    played = Match(game, (watched, other), (rng, rng)).play(scheduled(game, openings, games))
    result, (rack, draws) = result_of(played), np.concatenate(watched.turns).mean(axis=0).round(2)
    score = [round(one, 3) for one in (result.score, *result.interval)]
    return {"score": score, **points_in(game, played), "rack": rack, "draws": draws}


def _ours(position: PlayerView, scores: Any) -> tuple[list[int], float]:
    started = time.perf_counter()
    plays = best_plays(position.table, position.rack, scores, 0 if position.opened else 30)
    seconds = time.perf_counter() - started
    return list_tiles(plays[0].tiles) if plays else [], seconds


def _theirs(peer: Any, rules: Any, position: PlayerView) -> float:
    """Its tiles are in our order. An initial meld gets no table, which it would go on to use."""
    state = rules.new_game()
    state.add_rack(*(rules.tiles[tile] for tile in list_tiles(position.rack)))
    if position.opened:
        state.add_table(*(rules.tiles[tile] for tiles in position.table for tile in tiles))
    state.initial = not position.opened
    started = time.perf_counter()
    rules.solve(state, peer.SolverMode.TILE_COUNT if position.opened else peer.SolverMode.INITIAL)
    return time.perf_counter() - started


if __name__ == "__main__":
    run_named_tests("rummikub", __doc__, optimiser, strength)
