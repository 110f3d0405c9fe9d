"""Checks that a game keeps the promises of the Game interface, by playing it at random."""

from collections.abc import Callable
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from zerodojo.base.checks import check_range
from zerodojo.base.errors import cause_of, place_of
from zerodojo.base.faults import defined_at, own_place
from zerodojo.games import powers
from zerodojo.games.checks.peeking import find_peeking
from zerodojo.games.game import CHANCE, MAX_PLAYERS, NO_MOVE, Array, Game, Transition
from zerodojo.games.play.chance import MOST_THROWS, awaits_chance, draw_outcomes
from zerodojo.games.play.moves import lists_of, offer_at_random, random_moves
from zerodojo.games.play.points import TOLERANCE, Returns
from zerodojo.games.powers.move_patterns import MovePatterns
from zerodojo.games.powers.notation import Pictures, Records, notation_of
from zerodojo.games.powers.patterns import CellPatterns, Patterns
from zerodojo.games.rules.checked import checked
from zerodojo.games.rules.faults import RulesError

Rng = np.random.Generator
_MOVES_SHOWN, _SOLVER_EFFORT = 40, 20
_KINDS = {"b": "bool", "f": "float", "i": "integer", "iu": "integer", "buif": "numbers"}
_RANDOM_STEP = "step gives different results for the same move; for dice, let to_move give CHANCE"


def peeking_in(game: Game, seed: int = 0) -> list[str]:
    """For a game with no other fault: the first level at which the search could read the future."""
    try:
        fault = find_peeking(checked(game), seed)
    except RulesError as error:
        fault = str(error)
    return [fault] if fault else []


def faults_of_rules(game: Game, games: int, seed: int = 0) -> list[str]:
    check_range("games", games, 1)
    if game.players not in range(1, MAX_PLAYERS + 1):
        return [f"players must be 1 to {MAX_PLAYERS}, not {game.players!r}"]
    for key in ("actions", "max_steps", "levels"):
        if not isinstance(value := getattr(game, key), int | np.integer) or value < 1:
            return [f"{key} must be a whole number from 1, not {value!r}"]
    if not isinstance(points := game.typical_points or 0, Real) or not 0 <= float(points) < np.inf:
        return [f"typical_points must be a number from 0, not {points!r}"]
    try:
        game = checked(game)
    except RulesError as error:
        return [str(error)]
    faults = []
    for level in range(1, game.levels + 1):
        checker = _RandomGames(game, games, seed)
        try:
            checker.check(level)
        except RulesError as fault:
            faults.append(f"level {level}: {fault}{checker.example(fault.row)}")
        except Exception as error:  # noqa: BLE001 - a result of the wrong kind fails where it is used
            cause = f"the game gave something unusable: {_placed(error, type(game))}"
            faults.append(f"level {level}: {cause}{checker.example(0)}")
    return faults


class _RandomGames:
    """The `row` of a RulesError is among the games that were last selected."""

    def __init__(self, game: Game, count: int, seed: int) -> None:
        self._game, self._seed, self._rng = game, seed, np.random.default_rng(seed)
        self._done, self._selected = np.zeros(count, bool), np.arange(0)
        self._history: list[list[str]] = [[] for _ in range(count)]
        self._returns = Returns(count, game.players)

    def example(self, row: int) -> str:
        if not len(self._selected):
            return ""
        names = [*self._history[number := self._selected[row]]] or ["none"]
        if len(names) > _MOVES_SHOWN:
            names[_MOVES_SHOWN:] = [f"and {len(names) - _MOVES_SHOWN} more"]
        return f" (game {number} of seed {self._seed}; moves so far: {' '.join(names)})"

    def check(self, level: int) -> None:
        game, rng = self._game, self._rng
        _check_declarations(game)
        self._states = _checked_starts(game, level, len(self._done), self._seed).copy()
        self._throw()
        if not len(starts := self._select(started := ~self._done)):
            raise RulesError("chance ends every game before anyone has moved")
        deals_nothing = True
        for _ in range(game.max_steps):
            if self._done.all():
                break
            states = self._move()
            if deals_nothing and isinstance(game, powers.ImperfectInformation):
                deals_nothing = np.array_equal(game.resample(states, rng), states)
            self._throw()
        # Where dice decide the length there may be no longest game.
        if len(self._select(~self._done)) > isinstance(game, powers.Chance) * len(started) // 2:
            raise RulesError(f"no end within max_steps, {game.max_steps}: see done and legal")
        finals = self._select(started)
        _require_in_bounds(game, self._returns.largest()[started], "a player's return")
        if deals_nothing and isinstance(game, powers.ImperfectInformation):
            raise RulesError("what is hidden leaks into the search, as resample changes nothing")
        _check_ends(game, starts, finals, rng)

    def _select(self, mask: Array) -> Array:
        self._selected = np.flatnonzero(mask)
        return self._states[mask]

    def _move(self) -> Array:
        """One move in each unfinished game. Gives the states before it."""
        game, rng = self._game, self._rng
        states = _call(offer_at_random, game, self._select(~self._done), rng)
        legal = _check_position(game, states)
        for power, check in _POSITION_CHECKS.items():
            if isinstance(game, power):
                check(game, states, legal, rng)
        after, _, done = outcome = _check_step(game, states, moves := random_moves(legal, rng))
        if isinstance(game, powers.Symmetries):
            _check_symmetries(game, states, legal, moves, outcome)
        self._record(moves, notation_of(game).move_name, outcome)
        _require((after != states).any(axis=1) | done, "legal allows a move that does nothing")
        return states

    def _throw(self) -> None:
        """Until a player is to move in each unfinished game."""
        game = self._game
        for _ in range(MOST_THROWS):
            waiting = ~self._done
            waiting[~self._done] = _call(awaits_chance, game, self._select(waiting))
            if not waiting.any():
                return
            assert isinstance(game, powers.Chance)
            states = self._select(waiting)
            chances = _shaped(game.chances, (len(states), game.outcomes), "f", states)
            is_whole = (np.abs(chances.sum(axis=1) - 1) < TOLERANCE) & (chances >= 0).all(axis=1)
            _require(is_whole, "chances must be from 0, and add up to 1")
            _require(game.chances(states) == chances, "chances is not always the same")
            thrown = draw_outcomes(game, states, self._rng.random(len(states)))
            self._record(thrown, notation_of(game).outcome_name, _check_step(game, states, thrown))
        raise RulesError(f"to_move gives CHANCE {MOST_THROWS:,} times in a row")

    def _record(self, moves: Array, name_of: Callable[[int], str], outcome: Transition) -> None:
        for number, move in zip(self._selected, moves.tolist(), strict=True):
            self._history[number].append(str(move))
            with suppress(Exception):  # The fault may lie in the naming itself.
                self._history[number][-1] = str(name_of(move))
        after, rewards, done = outcome
        _require(np.isfinite(rewards), "a reward is not finite")
        self._states[self._selected], self._done[self._selected] = after, done
        self._returns.add(self._selected, rewards)
        if (goes_on := done.copy()).any():
            goes_on[done] = _call(self._game.legal, after[done]).any(axis=1)
            _require(~goes_on, "a finished state still has legal moves")


def _check_declarations(game: Game) -> None:
    shape = np.array(game.observation_shape)
    if shape.shape != (3,) or shape.dtype.kind not in "iu" or shape.min() < 1:
        raise RulesError("observation_shape must be (planes, rows, columns)")
    _, rows, columns = game.observation_shape
    fits = {"cells": game.actions >= rows * columns, "columns": game.actions == columns}
    if not fits.get(game.move_layout, game.move_layout == "flat"):
        raise RulesError(f"move_layout {game.move_layout} does not fit {game.actions} actions")
    if missing := powers.missing_attributes(game):
        raise RulesError(f"the game needs the attribute {missing[0]}")
    is_sampled = isinstance(game, powers.ImperfectInformation)
    if isinstance(game, powers.CandidateMoves) and not is_sampled:
        raise RulesError("a game with CandidateMoves must add ImperfectInformation too")
    if isinstance(game, powers.Symmetries):
        identity = np.arange(game.actions)
        if not all(np.array_equal(np.sort(row), identity) for row in game.move_symmetries):
            raise RulesError("a row of move_symmetries is not a permutation of the moves")
        if not np.array_equal(game.move_symmetries[0], identity):
            raise RulesError("row 0 of move_symmetries is not the identity")


def _checked_starts(game: Game, level: int, count: int, seed: int) -> Array:
    first, second = (_call(game.reset, level, count, np.random.default_rng(seed)) for _ in range(2))
    if not isinstance(first, np.ndarray) or first.dtype.kind not in "buif":
        raise RulesError("reset must give an array of numbers")
    if first.ndim != 2 or len(first) != count:
        raise RulesError(f"reset gave shape {np.shape(first)}, not one row for each state")
    _require(first == second, "reset gives different states for the same generator")
    return first


def _check_position(game: Game, states: Array) -> Array:
    count = len(states)
    legal = _shaped(game.legal, (count, game.actions), "b", states)
    _require(legal.any(axis=1), "an unfinished state has no legal move")
    players = _shaped(game.to_move, (count,), "iu", states)
    _require(players != CHANCE, "to_move gives CHANCE, but the game has no outcomes")
    _require((players >= 0) & (players < game.players), "to_move is not a player")
    seen = _shaped(game.observe, (count, *game.observation_shape), "buif", states)
    _require(np.isfinite(seen), "an observation is not finite")
    alone = _call(game.observe, states[-1:]), _call(game.legal, states[-1:])
    if not (np.array_equal(alone[0], seen[-1:]) and np.array_equal(alone[1], legal[-1:])):
        raise RulesError("observe or legal depends on the other states of the batch")
    return legal


def _check_step(game: Game, states: Array, moves: Array) -> Transition:
    count = len(states)
    outcome = _call(game.step, states, moves)
    if not isinstance(outcome, tuple) or len(outcome) != 3:
        raise RulesError("step must give three arrays: the states, the rewards and done")
    after, rewards, done = outcome
    _require_states("step", after, states)
    _require_shape("step's rewards", rewards, (count, game.players), "f")
    _require_shape("step's done", done, (count,), "b")
    again = _call(game.step, states[::-1].copy(), moves[::-1].copy())
    for one, other in zip((after, rewards, done), again, strict=True):
        _require(one == other[::-1], _RANDOM_STEP)
    return after, rewards, done


def _check_hiding(game: powers.ImperfectInformation, states: Array, legal: Array, rng: Rng) -> None:
    _require_states("resample", other := _call(game.resample, states, rng), states)
    _require_alike(game, states, other, legal, "what is hidden leaks into")
    for player in range(game.players):
        players = np.full(len(states), player)
        viewers = _call(game.viewer, _call(game.seen_by, states, players))
        _require(viewers == players, "viewer does not give the player of seen_by")
    one, two = (game.resample(rows, np.random.default_rng(0)) for rows in (states, other))
    _require(one == two, "what is hidden leaks into resample")


def _require_alike(game: Game, states: Array, others: Array, legal: Array, fault: str) -> None:
    _require(_call(game.legal, others) == legal, f"{fault} the legal moves")
    seen = _call(game.observe, others) == game.observe(states)
    _require(seen, f"{fault} the observation")


def _check_forced(game: powers.ForcedMoves, states: Array, legal: Array, rng: Rng) -> None:
    forced = _shaped(game.forced, (len(states),), "i", states)
    moves = np.where(forced == NO_MOVE, legal.argmax(axis=1), forced)
    _require_legal(legal, moves, "a forced move")
    quick = _call(game.play_forced, states)
    _, returns, done = plain = powers.ForcedMoves.play_forced(game, states)
    # Forced moves in another order may reach a lost end at another point, but not miss it.
    same = (quick[0] == plain[0]).all(axis=1) | done
    same &= (quick[2] == done) & np.isclose(quick[1], returns, atol=TOLERANCE).all(axis=1)
    _require(same, "play_forced differs from playing the forced moves one by one")


def _check_pruning(game: powers.Pruning, states: Array, legal: Array, rng: Rng) -> None:
    logits = rng.normal(size=legal.shape).astype(np.float32)
    branches = _shaped(game.branches, legal.shape, "b", states, legal, logits)
    _require(branches.any(axis=1), "branches has no move")
    _require(legal | ~branches, "a move of branches is not legal")


def _check_storage(game: powers.CompactStorage, states: Array, legal: Array, rng: Rng) -> None:
    restored = _call(game.from_stored, _call(game.to_stored, states))
    _require_alike(game, states, restored, legal, "from_stored does not bring back")


def _check_candidates(game: powers.CandidateMoves, states: Array, legal: Array, rng: Rng) -> None:
    features = _shaped(game.offered, (*legal.shape, game.move_features), "buif", states)
    _require(np.isfinite(features), "a feature of offered is not finite")


def _check_solver(game: powers.Solver, states: Array, legal: Array, rng: Rng) -> None:
    lines = _call(game.winning_lines, states, _SOLVER_EFFORT)
    _require_shape("winning_lines", lines, (len(states), np.shape(lines)[-1] or 1), "i")
    claimed = lines[:, 0] != NO_MOVE
    moves = np.where(claimed, lines[:, 0], legal.argmax(axis=1))
    _require_legal(legal, moves, "the first move of winning_lines")
    _, rewards, done = _call(game.step, states, moves)
    lost = done & (rewards[np.arange(len(states)), game.to_move(states)] < 0)
    _require(~(claimed & lost), "the first move of winning_lines loses the game")


def _check_baselines(game: powers.Baselines, states: Array, legal: Array, rng: Rng) -> None:
    for name in game.baseline_names:
        found = _call(game.baseline_moves, name, states, rng)
        if not isinstance(found, tuple) or len(found) != 2:
            raise RulesError("baseline_moves must give two arrays: the states and the moves")
        _require_shape("baseline_moves' states", found[0], states.shape, "buif")
        _require_shape("baseline_moves' moves", found[1], (len(states),), "iu")
        _require_legal(game.legal(found[0]), found[1], f"a move of the baseline {name}")


def _check_openings(game: powers.Openings, states: Array, legal: Array, rng: Rng) -> None:
    moves = _shaped(game.opening_moves, (len(states),), "iu", states, rng)
    _require_legal(legal, moves, "a move of opening_moves")


def _require_legal(legal: Array, moves: Array, what: str) -> None:
    allowed = legal & (np.arange(legal.shape[1]) == moves[:, None])
    _require(allowed.any(axis=1), f"{what} is not legal")


def _check_symmetries(
    game: powers.Symmetries, states: Array, legal: Array, moves: Array, outcome: Transition
) -> None:
    after, rewards, done = outcome
    for index, images in enumerate(game.move_symmetries):
        turned = _call(game.transform, states, index)
        fault = f"symmetry {index} does not commute with"
        _require(_call(game.legal, turned)[:, images] == legal, f"{fault} legal")
        expected = _call(game.transform, after, index), rewards, done
        found = _call(game.step, turned, images[moves])
        for one, other in zip(found, expected, strict=True):
            _require(one == other, f"{fault} the next move")


def _check_ends(game: Game, starts: Array, finals: Array, rng: Rng) -> None:
    """What is asked only once, of the games' first and last states."""
    count = len(starts)
    if isinstance(game, powers.Goal):
        _shaped(game.solved, (count,), "b", finals)
    if isinstance(game, powers.FastPlayouts):
        returns = _shaped(game.playout, (count, game.players), "f", starts, rng)
        _require_in_bounds(game, returns, "a playout's return")
    if isinstance(game, powers.AuxiliaryTargets):
        _, rows, columns = game.observation_shape
        shape = count, game.auxiliary_planes * rows * columns
        labels = _shaped(game.auxiliary, shape, "f", starts, finals)
        _require(~((labels < 0) | (labels > 1)), "an auxiliary target is outside 0..1")
    if isinstance(game, powers.BoardSizes):
        margins = _shaped(game.board_margins, (count,), "iu", game.observe(starts))
        fits = (margins >= 0) & (2 * margins < min(game.observation_shape[1:]))
        _require(fits, "board_margins leaves no board, or is negative")
    if isinstance(game, Records):
        for suffix in game.record_suffixes:
            if not isinstance(_call(game.format_record, starts[0], [], suffix), str):
                raise RulesError(f"format_record gives no text for {suffix}")
    if isinstance(game, Pictures):
        picture = _call(game.picture, starts[0])
        _require_shape("picture", picture, (*np.shape(picture)[:2], 3), "iu")
    notation = notation_of(game)
    for move in np.flatnonzero(game.legal(starts[:1])[0])[:16]:
        name = _call(notation.move_name, int(move))
        if _call(notation.parse_move, starts[0], name) != move:
            raise RulesError(f"parse_move does not read back the name of move {move}")
    _call(notation.draw, starts[0])


_POSITION_CHECKS: dict[type, Callable[[Any, Array, Array, Rng], None]] = {
    powers.ImperfectInformation: _check_hiding,
    powers.CandidateMoves: _check_candidates,
    powers.CompactStorage: _check_storage,
    powers.ForcedMoves: _check_forced,
    powers.Pruning: _check_pruning,
    Patterns: lambda game, states, *_: _call(game.patterns, states),
    MovePatterns: lambda game, states, legal, _: _call(game.move_patterns, states, lists_of(legal)),
    CellPatterns: lambda game, states, *_: _call(game.cell_patterns, states),
    powers.Solver: _check_solver,
    powers.Baselines: _check_baselines,
    powers.Openings: _check_openings,
}


def _call(method: Callable[..., Any], *arguments: Any) -> Any:
    arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
    before = [array.tobytes() for array in arrays]
    try:
        result = method(*arguments)
    except RulesError:
        raise
    except (Exception, SystemExit) as error:
        raise RulesError(f"{method.__name__} raised {_placed(error, method)}") from error
    if before != [array.tobytes() for array in arrays]:
        raise RulesError(f"{method.__name__} changes its input")
    return result


def _placed(error: BaseException, definition: Any) -> str:
    """The cause and its line. An error from no line of the user's is that of `definition`."""
    return f"{cause_of(error)}, at {own_place(error) or defined_at(definition) or place_of(error)}"


def _shaped(method: Callable[..., Any], shape: tuple[int, ...], kinds: str, *given: Any) -> Array:
    """The method's result, which must have this shape and one of these kinds of NumPy type."""
    _require_shape(method.__name__, result := _call(method, *given), shape, kinds)
    return result


def _require_shape(what: str, array: Array, shape: tuple[int, ...], kinds: str) -> None:
    if np.shape(array) != shape:
        raise RulesError(f"{what} has shape {np.shape(array)}, not {shape}")
    if not isinstance(array, np.ndarray) or array.dtype.kind not in kinds:
        found = getattr(array, "dtype", type(array).__name__)
        raise RulesError(f"{what} must be an array of {_KINDS[kinds]}, not {found}")


def _require_states(what: str, found: Array, like: Array) -> None:
    if np.shape(found) != like.shape or getattr(found, "dtype", None) != like.dtype:
        raise RulesError(f"{what} changes the shape or the type of the states")


def _require(holds: Any, fault: str) -> None:
    """`holds` has a first axis over the games."""
    if not holds.all():
        raise RulesError(fault, int(np.argwhere(~holds)[0, 0]))


def _require_in_bounds(game: Game, returns: Array, what: str) -> None:
    if game.typical_points == 0:
        fault = f"{what} is outside -1..1, though typical_points is 0"
        _require(np.abs(returns) <= 1 + TOLERANCE, fault)
