"""`analyze` and `eval`."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from zerodojo.actors.players import Player, network_player
from zerodojo.actors.settings import baselines_of
from zerodojo.actors.strength import match_scores, solve_rates
from zerodojo.analysis import Analysis, analyze_states
from zerodojo.cli.output import BATCH, answer_in_batches, emit, exit_for_faults
from zerodojo.games.game import Game
from zerodojo.models import Budget, load_model, load_network, load_player
from zerodojo.reading import Entry, read_positions
from zerodojo.run.tracking.terminal import describe_strength

DEFAULT_SIMULATIONS = 200


def analyze(
    game: Game, path: str, player_name: str | None, budget: Budget, seed: int, as_json: bool
) -> None:
    @cache
    def player_for(sized: Game) -> Player:
        simulations, seconds, _ = budget
        return load_player(sized, player_name, simulations, [seed], explain=True, seconds=seconds)

    if player_name not in baselines_of(game):
        load_model(game, player_name)

    def answer(entries: Sequence[Entry]) -> None:
        sized = entries[0].game
        states = np.stack([entry.state for entry in entries if entry.state is not None])
        records = analyze_states(sized, player_for(sized), states)
        for entry, record in zip(entries, records, strict=True):
            emit(record, f"line {entry.line}: {_describe(record)}", as_json)

    at_once = BATCH if budget.seconds is None else 1
    entries = read_positions(game, path)
    exit_for_faults(answer_in_batches(entries, answer, lambda one: one.state is None, at_once))


def _describe(record: Analysis) -> str:
    best, below = record["best"], []
    if isinstance(best, dict):
        below = [f"    {' '.join(tiles)}" for tiles in best["table"] if best["play"]]
        best = f"play {' '.join(best['play'])}" if best["play"] else "draw"
    parts = ["the game is over" if best is None else f"best {best}"]
    if record["value"] is not None:
        parts.append(f"value {record['value']:+.2f}")
    if len(record["line"]) > 1:
        parts.append(f"line {' '.join(record['line'])}")
    if fouls := record.get("fouls"):
        parts.append("forbidden " + ", ".join(f"{point} ({kind})" for point, kind in fouls.items()))
    return "\n".join(["  ".join(parts), *below])


def evaluate(
    game: Game,
    model: str | None,
    count: int,
    simulations: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """The model beside the untrained network, on the same cases and the same budget."""
    if simulations is None:
        simulations = 0 if game.players == 1 else DEFAULT_SIMULATIONS
    results = []
    for source in (model, "untrained"):
        network = load_network(game, source)
        if game.players == 1:
            results.append(solve_rates(game, network, count, simulations, seed))
        else:
            rivals = {rival: load_player(game, rival, 0, [seed]) for rival in baselines_of(game)}
            player = network_player(game, network, simulations)
            results.append(match_scores(game, player, rivals, count, seed, game.levels))
    for test, figures in results[0].items():
        untrained = results[1][test]
        record = {"test": test, "simulations": simulations, **figures, "untrained": untrained}
        text = f"{describe_strength(figures)}; untrained {describe_strength(untrained)}"
        emit(record, f"{test.replace('_', ' ')}: {text}", as_json)
