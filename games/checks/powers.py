"""What `check-game` asks of each optional power."""

from collections.abc import Callable
from typing import Any

import numpy as np

from zerodojo.games import powers
from zerodojo.games.checks.calls import (
    TOLERANCE,
    call,
    require,
    require_in_bounds,
    require_shape,
    require_states,
    shaped,
)
from zerodojo.games.game import NO_MOVE, Array, Game, Transition
from zerodojo.games.notation import Pictures, Records, notation_of
from zerodojo.games.patterns import CellPatterns, Patterns
from zerodojo.games.rules.faults import RulesError

Rng = np.random.Generator
_SOLVER_EFFORT = 20


def _check_hiding(game: powers.ImperfectInformation, states: Array, legal: Array, rng: Rng) -> None:
    require_states("resample", other := call(game.resample, states, rng), states)
    _require_alike(game, states, other, legal, "what is hidden leaks into")
    for player in range(game.players):
        players = np.full(len(states), player)
        viewers = call(game.viewer, call(game.seen_by, states, players))
        require(viewers == players, "viewer does not give the player of seen_by")
    one, two = (game.resample(rows, np.random.default_rng(0)) for rows in (states, other))
    require(one == two, "what is hidden leaks into resample")


def _require_alike(game: Game, states: Array, others: Array, legal: Array, fault: str) -> None:
    require(call(game.legal, others) == legal, f"{fault} the legal moves")
    seen = call(game.observe, others) == game.observe(states)
    require(seen, f"{fault} the observation")


def _check_forced(game: powers.ForcedMoves, states: Array, legal: Array, rng: Rng) -> None:
    forced = shaped(game.forced, (len(states),), "i", states)
    moves = np.where(forced == NO_MOVE, legal.argmax(axis=1), forced)
    _require_legal(legal, moves, "a forced move")
    quick = call(game.play_forced, states)
    _, returns, done = plain = powers.ForcedMoves.play_forced(game, states)
    # Forced moves in another order may reach a lost end at another point, but not miss it.
    same = (quick[0] == plain[0]).all(axis=1) | done
    same &= (quick[2] == done) & np.isclose(quick[1], returns, atol=TOLERANCE).all(axis=1)
    require(same, "play_forced differs from playing the forced moves one by one")


def _check_pruning(game: powers.Pruning, states: Array, legal: Array, rng: Rng) -> None:
    logits = rng.normal(size=legal.shape).astype(np.float32)
    branches = shaped(game.branches, legal.shape, "b", states, legal, logits)
    require(branches.any(axis=1), "branches has no move")
    require(legal | ~branches, "a move of branches is not legal")


def _check_storage(game: powers.CompactStorage, states: Array, legal: Array, rng: Rng) -> None:
    restored = call(game.from_stored, call(game.to_stored, states))
    _require_alike(game, states, restored, legal, "from_stored does not bring back")


def _check_candidates(game: powers.CandidateMoves, states: Array, legal: Array, rng: Rng) -> None:
    features = shaped(game.offered, (*legal.shape, game.move_features), "buif", states)
    require(np.isfinite(features), "a feature of offered is not finite")


def _check_solver(game: powers.Solver, states: Array, legal: Array, rng: Rng) -> None:
    lines = call(game.winning_lines, states, _SOLVER_EFFORT)
    require_shape("winning_lines", lines, (len(states), np.shape(lines)[-1] or 1), "i")
    claimed = lines[:, 0] != NO_MOVE
    moves = np.where(claimed, lines[:, 0], legal.argmax(axis=1))
    _require_legal(legal, moves, "the first move of winning_lines")
    _, rewards, done = call(game.step, states, moves)
    lost = done & (rewards[np.arange(len(states)), game.to_move(states)] < 0)
    require(~(claimed & lost), "the first move of winning_lines loses the game")


def _check_baselines(game: powers.Baselines, states: Array, legal: Array, rng: Rng) -> None:
    for name in game.baseline_names:
        found = call(game.baseline_moves, name, states, rng)
        if not isinstance(found, tuple) or len(found) != 2:
            raise RulesError("baseline_moves must give two arrays: the states and the moves")
        require_shape("baseline_moves' states", found[0], states.shape, "buif")
        require_shape("baseline_moves' moves", found[1], (len(states),), "iu")
        _require_legal(game.legal(found[0]), found[1], f"a move of the baseline {name}")


def _check_openings(game: powers.Openings, states: Array, legal: Array, rng: Rng) -> None:
    moves = shaped(game.opening_moves, (len(states),), "iu", states, rng)
    _require_legal(legal, moves, "a move of opening_moves")


def _require_legal(legal: Array, moves: Array, what: str) -> None:
    allowed = legal & (np.arange(legal.shape[1]) == moves[:, None])
    require(allowed.any(axis=1), f"{what} is not legal")


def check_symmetries(
    game: powers.Symmetries, states: Array, legal: Array, moves: Array, outcome: Transition
) -> None:
    after, rewards, done = outcome
    for index, images in enumerate(game.move_symmetries):
        turned = call(game.transform, states, index)
        fault = f"symmetry {index} does not commute with"
        require(call(game.legal, turned)[:, images] == legal, f"{fault} legal")
        expected = call(game.transform, after, index), rewards, done
        found = call(game.step, turned, images[moves])
        for one, other in zip(found, expected, strict=True):
            require(one == other, f"{fault} the next move")


def check_ends(game: Game, starts: Array, finals: Array, rng: Rng) -> None:
    """What is asked only once, of the games' first and last states."""
    count = len(starts)
    if isinstance(game, powers.Goal):
        shaped(game.solved, (count,), "b", finals)
    if isinstance(game, powers.FastPlayouts):
        returns = shaped(game.playout, (count, game.players), "f", starts, rng)
        require_in_bounds(game, returns, "a playout's return")
    if isinstance(game, powers.AuxiliaryTargets):
        _, rows, columns = game.observation_shape
        shape = count, game.auxiliary_planes * rows * columns
        labels = shaped(game.auxiliary, shape, "f", starts, finals)
        require(~((labels < 0) | (labels > 1)), "an auxiliary target is outside 0..1")
    if isinstance(game, powers.BoardSizes):
        margins = shaped(game.board_margins, (count,), "iu", game.observe(starts))
        fits = (margins >= 0) & (2 * margins < min(game.observation_shape[1:]))
        require(fits, "board_margins leaves no board, or is negative")
    if isinstance(game, Records):
        for suffix in game.record_suffixes:
            if not isinstance(call(game.format_record, starts[0], [], suffix), str):
                raise RulesError(f"format_record gives no text for {suffix}")
    if isinstance(game, Pictures):
        picture = call(game.picture, starts[0])
        require_shape("picture", picture, (*np.shape(picture)[:2], 3), "iu")
    notation = notation_of(game)
    for move in np.flatnonzero(game.legal(starts[:1])[0])[:16]:
        name = call(notation.move_name, int(move))
        if call(notation.parse_move, starts[0], name) != move:
            raise RulesError(f"parse_move does not read back the name of move {move}")
    call(notation.draw, starts[0])


POSITION_CHECKS: dict[type, Callable[[Any, Array, Array, Rng], None]] = {
    powers.ImperfectInformation: _check_hiding,
    powers.CandidateMoves: _check_candidates,
    powers.CompactStorage: _check_storage,
    powers.ForcedMoves: _check_forced,
    powers.Pruning: _check_pruning,
    Patterns: lambda game, states, *_: call(game.patterns, states),
    CellPatterns: lambda game, states, *_: call(game.cell_patterns, states),
    powers.Solver: _check_solver,
    powers.Baselines: _check_baselines,
    powers.Openings: _check_openings,
}
