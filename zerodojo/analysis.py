"""What a player makes of positions, as the records that `analyze` prints."""

from typing import Any

import numpy as np

from zerodojo.actors.players import Choices, Player
from zerodojo.games.game import NO_MOVE, Array, Game

Analysis = dict[str, Any]
_LEAST_WEIGHT = 0.0005


def analyze_states(game: Game, player: Player, states: Array) -> list[Analysis]:
    """For each of `states` [N, S]: `best`, `value`, `line`, `policy`, and the game's own keys.

    `line` is the expected play from a player that explains. `policy` has the share of the search
    for each move, the largest first. Both are empty where moves have no names of their own.
    """
    going = np.count_nonzero(game.legal(states), axis=1) > 0
    choices = player.choose(states[going]) if going.any() else None
    records = []
    for state, row, is_going in zip(states, np.cumsum(going) - 1, going, strict=True):
        record: Analysis = {"best": None, "value": None, "line": [], "policy": {}}
        if choices and is_going:
            record |= _opinion(game, choices, int(row))
        records.append(record | game.annotations(state))
    return records


def _opinion(game: Game, choices: Choices, row: int) -> Analysis:
    move, value = int(choices.moves[row]), float(choices.values[row])
    record = {
        "best": game.move_record(choices.states[row], move),
        "value": None if np.isnan(value) else round(value, 4),
    }
    if not game.move_features:
        shares = zip(choices.policy_weights[row].tolist(), choices.policy_moves[row], strict=True)
        record["line"] = [game.move_name(one) for one in choices.lines[row] or [move]]
        record["policy"] = {
            game.move_name(int(one)): round(weight, 3)
            for weight, one in sorted(shares, reverse=True)
            if one != NO_MOVE and weight >= _LEAST_WEIGHT
        }
    return record
