"""Searches whose moves `tests/released/searches.json` has, as commit e4a497b played them."""

import zlib

import numpy as np

from tests.support import ROOT
from tests.toy_games import DiceTree, Needle
from zerodojo import make_game
from zerodojo.games.play.chance import step_and_throw
from zerodojo.games.play.moves import typical_states

GAMES = {
    "connect4": lambda: make_game("connect4"),
    "renju": lambda: make_game("renju"),
    "sudoku": lambda: make_game("sudoku"),
    "2048": lambda: make_game(ROOT / "examples" / "game2048.py"),
    "dice": lambda: DiceTree(3, 5),
    "needle": Needle,
}
SEARCHES = {
    "gumbel": ({}, {}),
    "gumbel with noise": ({"children": 3, "considered": 2, "narrow": True}, {"noise": True}),
    "puct": ({"kind": "puct", "children": 2, "temperature": 1.8}, {"width": 4, "reuse": True}),
    "graph": ({"kind": "puct", "narrow": True}, {"width": 4, "reuse": True, "graph": True}),
}
"""The settings of each, and its options."""
CASES = [(g, s) for g in GAMES for s in SEARCHES if s != "graph" or g not in ("2048", "dice")]


def opinions(game):
    """Noise that is the same for the same position."""

    def evaluate(states):
        rows = [
            np.random.default_rng(zlib.crc32(seen.tobytes())).random(game.actions + game.players)
            for seen in game.observe(states)
        ]
        logits, values = np.split(np.float32(rows), [game.actions], axis=1)
        return 4 * logits, values - np.float32(0.5)

    return evaluate


def played(game, search, noise=False, reuse=False):
    """The moves and the returns of three turns in eight games."""
    rng, record = np.random.default_rng(0), []
    states = typical_states(game, 8, rng)
    for _ in range(3):
        moves, returns = search(states, 40, np.random.default_rng(1) if noise else None, reuse)
        record.append([moves.tolist(), np.round(returns[:, 0].astype(float), 4).tolist()])
        states, _, done = step_and_throw(game, states, moves, rng)
        if not len(states := states[~done]):
            break
    return record
