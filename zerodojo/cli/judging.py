"""`analyze`, `match` and `eval`."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from actors.match import play_match
from actors.players import network_player
from actors.settings import baselines_of
from actors.strength import match_figures, match_scores, solve_rates
from games.errors import InputError
from games.registry import make_game
from zerodojo.cli.output import answer_in_batches, emit
from zerodojo.models import load_model, load_network, load_player
from zerodojo.reading import Entry, read_positions
from zerodojo.tracking.terminal import describe_strength

DEFAULT_SIMULATIONS = 200


def analyze(
    name: str, path: str, player_name: str | None, simulations: int, seed: int, as_json: bool
) -> None:
    player_for = cache(lambda game: load_player(game, player_name, simulations, [seed]))
    if player_name not in baselines_of(make_game(name)):
        load_model(make_game(name), player_name)

    def answer(entries: Sequence[Entry]) -> None:
        game = entries[0].game
        states = np.stack([entry.state for entry in entries if entry.state is not None])
        going = np.count_nonzero(game.legal(states), axis=1) > 0
        choices = player_for(game).choose(states[going]) if going.any() else None
        for entry, row, is_going in zip(entries, np.cumsum(going) - 1, going, strict=True):
            best, value, text = None, None, "the game is over"
            if choices and is_going:
                best = game.move_name(int(choices.moves[row]))
                text = f"best {best}"
                if not np.isnan(choices.values[row]):
                    value = round(float(choices.values[row]), 4)
                    text += f"  value {value:+.2f}"
            emit({"best": best, "value": value}, f"line {entry.line}: {text}", as_json)

    entries = read_positions(make_game(name), path)
    answer_in_batches(entries, answer, lambda entry: entry.error is not None)


def match(
    name: str, names: tuple[str, str], games: int, simulations: int, seed: int, as_json: bool
) -> None:
    game = make_game(name)
    if game.players == 1:
        raise InputError(f"{name} has one player; use eval to measure a model")
    first, second = (
        load_player(game, player, simulations, [seed, side]) for side, player in enumerate(names, 1)
    )
    result = play_match(game, first, second, games, np.random.default_rng(seed), game.levels)
    figures = match_figures(result)
    text = (
        f"{names[0]} against {names[1]}: {result.wins} wins, {result.draws} draws,"
        f" {result.losses} losses; score {describe_strength(figures)};"
        f" {result.distinct_games} distinct games"
    )
    emit(figures, text, as_json)


def evaluate(
    name: str,
    size: int | None,
    model: str | None,
    count: int,
    simulations: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """The model beside the untrained network, on the same cases and the same budget."""
    game = make_game(name, size)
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
