"""Measures Rummikub: a model's strength, where it loses points, and the optimiser.

python -m benchmarks.rummikub strength --games 1000
python -m benchmarks.rummikub strength --seconds 0.3 --games 100 --parts parts.jsonl
python -m benchmarks.rummikub diagnosis --rows three_patient --model released
pip install rummikub-solver; python -m benchmarks.rummikub optimiser

Every row and model gets the same deals, each from every seat. With `--parts`, a run plays further
deals, and reports all that the file has for this model and budget.
"""

import hashlib
import json
import subprocess
import tempfile
import time
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.commands import DATA, Figures, require_data
from zerodojo import load, make_game
from zerodojo.actors.arena.intervals import Outcome, Sample
from zerodojo.actors.arena.match import Match, scheduled
from zerodojo.actors.arena.openings import Opening
from zerodojo.actors.play.players import Budget, Player
from zerodojo.api.models import Model
from zerodojo.api.players import budget_of, load_player, side_of
from zerodojo.games.game import Array
from zerodojo.games.rummikub.game import MAX_TILES_SCORES, Rummikub
from zerodojo.games.rummikub.optimiser import best_plays
from zerodojo.games.rummikub.position import PlayerView, read_position
from zerodojo.games.rummikub.rules import DRAW, POOL_SIZE
from zerodojo.games.rummikub.tiles import FACE_VALUES, PENALTIES, list_tiles
from zerodojo.run.models import shipped_file

RELEASE = "e4a497b:zerodojo/shipped/rummikub.safetensors"
ROWS = {
    "three_patient": (None, "patient", 4),
    "two_patient": (None, "patient", 3),
    "three_max_tiles": (None, "max-tiles", 4),
    "patient_vs_three_max_tiles": ("patient", "max-tiles", 4),
    "released": (None, "released", 2),
    "three_released": (None, "released", 4),
    "patient": (None, "patient", 2),
    "max_tiles": (None, "max-tiles", 2),
    "for_winning": (None, "for_winning", 2),
}
"""The player, if it is not the model; its opponent in all the other seats; and the seats."""
_USUAL_ROWS, _GAMES_A_PART = [*ROWS][:5], 24
_POOLS, _UNLAID = (0, 3, 6, 9, 15, 30, 80), 40
"""A loser who could have laid more than this many points at their last turn was caught."""


def strength(options: Namespace) -> Figures:
    return {row: _strength(row, options) for row in options.rows}


def _strength(row: str, options: Namespace) -> Figures:
    game, players = _table(row, options)
    name = ROWS[row][0] or options.model
    who = side_of(game, _named(name), budget := _budget(options))
    digest = (
        hashlib.sha256(who.player.to_bytes()).hexdigest() if isinstance(who.player, Model) else name
    )
    key = [row, digest, who.budget.simulations, who.budget.seconds, options.seed]
    lines = (
        options.parts.read_text().splitlines() if options.parts and options.parts.exists() else []
    )
    deals = {one["deal"]: one["points"] for one in map(json.loads, lines) if one["key"] == key}
    first = max(deals, default=-1) + 1
    numbers = range(first, first - (-options.games // game.players))
    match = Match(game, players, np.random.default_rng([options.seed, first]).spawn(2))
    # Against the clock, little is lost if the run is stopped.
    at_once = _GAMES_A_PART // game.players if budget.seconds else len(numbers) + 1
    for part in (numbers[at : at + at_once] for at in range(0, len(numbers), at_once)):
        openings = [*map(Opening, _deals(game, part, options.seed))]
        played = match.play(scheduled(game, openings, len(part) * game.players))
        points = np.reshape([one.points for one in played], (len(part), -1)).tolist()
        deals |= (new := dict(zip(part, points, strict=True)))
        if options.parts:
            with options.parts.open("a") as file:
                for deal, own in new.items():
                    print(json.dumps({"key": key, "deal": deal, "points": own}), file=file)
    cost = {"cpu_seconds": round(match.cpu_seconds.sum(), 1)}
    cost["cpu_ms_a_move"] = round(1000 * match.cpu_seconds_per_move[0], 2)
    return _points(game, np.array([*deals.values()])) | cost if deals else {"games": 0}


def diagnosis(options: Namespace) -> Figures:
    return {row: _diagnosis(row, options) for row in options.rows}


def _diagnosis(row: str, options: Namespace) -> Figures:
    """What the player is caught with, and by the size of the pool, how it plays and predicts."""
    (game, players), rng = _table(row, options), np.random.default_rng(options.seed)
    states = _deals(game, range(-(-options.games // game.players)), options.seed)
    states = states.repeat(game.players, axis=0)
    rows, turns = np.arange(len(states)), list[Array]()
    seats, moves = rows % game.players, np.zeros_like(rows)
    points, unlaid = np.zeros((2, len(rows)))
    while len(rows):
        is_own = game.to_move(states[rows]) == seats[rows]
        if len(others := rows[~is_own]):
            found = players[1].decisions(game, states[others], rng)
            states[others], moves[others] = found.states, found.moves
        if len(own := rows[is_own]):
            found = players[0].decisions(game, states[own], rng)
            most = game.alternatives(states[own])["most"]
            unlaid[own] = _laid(game, *most) - _laid(game, found.states, found.moves)
            sizes = game.racks(states[own])[np.arange(len(own)), seats[own]].sum(axis=1)
            facts = own, states[own, POOL_SIZE], found.moves != DRAW, sizes, found.values
            turns.append(np.column_stack(facts))
            states[own], moves[own] = found.states, found.moves
        states[rows], rewards, done = game.step(states[rows], moves[rows])
        points[rows] += rewards[np.arange(len(rows)), seats[rows]]
        rows = rows[~done]
    games, pools, lays, sizes, values = np.concatenate(turns).T
    scores, is_caught = points[games.astype(int)], (points < 0) & (unlaid > _UNLAID)
    figures = _points(game, points.reshape(-1, game.players))
    ends = {"won": points > 0, "caught": is_caught, "lost_otherwise": (points < 0) & ~is_caught}
    for name, ended in ends.items():
        if ended.any():
            figures[name] = _means(share=ended, points=points[ended], unlaid=unlaid[ended])
    for low, high in pairwise(_POOLS):
        if (at := (pools >= low) & (pools < high)).sum() > 1:
            means = _means(lays=lays[at], rack=sizes[at], value=values[at], score=scores[at])
            explained = 1 - np.var(scores[at] - values[at]) / np.var(scores[at])
            figures[f"pool_{low}_to_{high - 1}"] = means | _means(explained=explained)
    return figures


def _laid(game: Rummikub, states: Array, moves: Array) -> Array:
    return game.offered(states)[np.arange(len(moves)), moves, : len(PENALTIES)] @ PENALTIES


def _means(**samples: Any) -> Figures:
    return {name: round(float(np.mean(sample)), 2) for name, sample in samples.items()}


def _points(game: Rummikub, points: Array) -> Figures:
    """From [deals, seats]."""
    sample = Sample.of(Outcome(at[0], at, one) for at, one in np.ndenumerate(points))
    figures = {"games": points.size, "won_share": round(float((points > 0).mean()), 3)}
    return figures | sample.points_figures(float(game.typical_points or 0))


def _deals(game: Rummikub, numbers: range, seed: int) -> Array:
    rngs = (np.random.default_rng([seed, number]) for number in numbers)
    return np.concatenate([game.reset(game.levels, 1, rng) for rng in rngs])


def _table(row: str, options: Namespace) -> tuple[Rummikub, list[Player]]:
    first, second, seats = ROWS[row]
    game, rng = Rummikub(seats, "points"), np.random.default_rng(options.seed)
    names = first or options.model, second
    return game, [load_player(game, _named(name), _budget(options), rng) for name in names]


def _budget(options: Namespace) -> Budget:
    return budget_of(options.simulations, options.seconds, 1, default=32)


def _named(name: str) -> str | Model:
    if name != "released":
        return (
            str(shipped_file(make_game("rummikub", rule="win"))) if name == "for_winning" else name
        )
    with tempfile.NamedTemporaryFile(suffix=".safetensors") as file:
        subprocess.run(["git", "show", RELEASE], stdout=file, cwd=Path(__file__).parent, check=True)
        return load(file.name)


def optimiser(options: Namespace) -> Figures:
    """Each time is of one call, and includes laying the table out."""
    require_data(data := options.data / "rummikub")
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


def main() -> None:
    tests = {test.__name__: test for test in (strength, diagnosis, optimiser)}
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("tests", nargs="+", choices=tests)
    parser.add_argument("--model", default="shipped", help="Any player, or `released`.")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=_USUAL_ROWS)
    parser.add_argument("--games", type=int, default=1_000)
    parser.add_argument("--simulations", type=int, help="By default 32, for each model.")
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--seed", type=int, default=0, help="Of the deals.")
    parser.add_argument("--parts", type=Path)
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    for test in options.tests:
        for name, figures in tests[test](options).items():
            print(test, name, json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
