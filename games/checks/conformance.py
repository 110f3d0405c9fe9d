"""Checks that a game keeps the promises of the Game interface, by playing it at random."""

from collections.abc import Callable
from contextlib import suppress
from numbers import Real

import numpy as np

from zerodojo.base.checks import check_range
from zerodojo.games import powers
from zerodojo.games.chance import MOST_THROWS, awaits_chance, draw_outcomes
from zerodojo.games.checks.calls import (
    TOLERANCE,
    call,
    placed,
    require,
    require_in_bounds,
    require_shape,
    require_states,
    shaped,
)
from zerodojo.games.checks.peeking import find_peeking
from zerodojo.games.checks.powers import POSITION_CHECKS, check_ends, check_symmetries
from zerodojo.games.game import CHANCE, MAX_PLAYERS, Array, Game, Transition
from zerodojo.games.moves import offer_at_random, random_moves
from zerodojo.games.notation import notation_of
from zerodojo.games.rules.checked import checked
from zerodojo.games.rules.faults import RulesError

_MOVES_SHOWN = 40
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
            cause = f"the game gave something unusable: {placed(error, type(game))}"
            faults.append(f"level {level}: {cause}{checker.example(0)}")
    return faults


class _RandomGames:
    def __init__(self, game: Game, count: int, seed: int) -> None:
        self._game, self._count, self._seed = game, count, seed
        self._rng = np.random.default_rng(seed)
        self._rows = np.arange(0)
        """The numbers of the games that are being played."""
        self._history: list[list[str]] = [[] for _ in range(count)]
        self._paid = np.zeros((3, count, game.players))
        """Each player's total so far, and the lowest and the highest that it has been."""

    def example(self, row: int) -> str:
        if not len(self._rows):
            return ""
        number = self._rows[row]
        names = [*self._history[number]] or ["none"]
        if len(names) > _MOVES_SHOWN:
            names[_MOVES_SHOWN:] = [f"and {len(names) - _MOVES_SHOWN} more"]
        return f" (game {number} of seed {self._seed}; moves so far: {' '.join(names)})"

    def check(self, level: int) -> None:
        game, rng = self._game, self._rng
        _check_declarations(game)
        states = _checked_starts(game, level, self._count, self._seed)
        self._rows, self._finals = np.arange(self._count), states.copy()
        states = self._throw(states)
        starts, started = states.copy(), self._rows
        deals_nothing = isinstance(game, powers.ImperfectInformation)
        for _ in range(game.max_steps):
            if not len(states):
                break
            states = call(offer_at_random, game, states, rng)
            legal = _check_position(game, states)
            for power, check in POSITION_CHECKS.items():
                if isinstance(game, power):
                    check(game, states, legal, rng)
            if deals_nothing and isinstance(game, powers.ImperfectInformation):
                deals_nothing = np.array_equal(game.resample(states, rng), states)
            moves = random_moves(legal, rng)
            after, _, done = outcome = _check_step(game, states, moves)
            if isinstance(game, powers.Symmetries):
                check_symmetries(game, states, legal, moves, outcome)
            self._note(self._rows, moves, notation_of(game).move_name)
            require((after != states).any(axis=1) | done, "legal allows a move that does nothing")
            states = self._throw(self._go_on(outcome, np.arange(len(states)), states))
        # Where dice decide the length there may be no longest game.
        if len(states) > isinstance(game, powers.Chance) * self._count // 2:
            raise RulesError(f"no end within max_steps, {game.max_steps}: see done and legal")
        self._rows = np.arange(self._count)
        total, lowest, highest = self._paid
        require_in_bounds(game, np.maximum(total - lowest, highest - total), "a player's return")
        if deals_nothing:
            raise RulesError("what is hidden leaks into the search, as resample changes nothing")
        if not len(started):
            raise RulesError("chance ends every game before anyone has moved")
        self._rows = started
        check_ends(game, starts, self._finals[started], rng)

    def _note(self, games: Array, moves: Array, name_of: Callable[[int], str]) -> None:
        for number, move in zip(games, moves.tolist(), strict=True):
            self._history[number].append(str(move))
            with suppress(Exception):  # The fault may lie in the naming itself.
                self._history[number][-1] = str(name_of(move))

    def _go_on(self, outcome: Transition, rows: Array, states: Array) -> Array:
        """Put the results of these rows' steps in place. Gives the states that are not finished."""
        after, rewards, done = outcome
        states, ended = states.copy(), np.zeros(len(states), bool)
        states[rows], ended[rows], self._finals[self._rows[rows]] = after, done, after
        total, lowest, highest = self._paid
        total[self._rows[rows]] += rewards
        require(np.isfinite(total[self._rows]), "a reward is not finite")
        lowest[:], highest[:] = np.minimum(lowest, total), np.maximum(highest, total)
        if ended.any():
            is_stuck = ~ended
            is_stuck[ended] = ~call(self._game.legal, states[ended]).any(axis=1)
            require(is_stuck, "a finished state still has legal moves")
        self._rows = self._rows[~ended]
        return states[~ended]

    def _throw(self, states: Array) -> Array:
        """The unfinished states, once a player is to move in each."""
        game = self._game
        for _ in range(MOST_THROWS):
            if not len(rows := np.flatnonzero(call(awaits_chance, game, states))):
                return states
            assert isinstance(game, powers.Chance)
            everyone, self._rows = self._rows, self._rows[rows]
            chances = shaped(game.chances, (len(rows), game.outcomes), "f", states[rows])
            is_whole = (np.abs(chances.sum(axis=1) - 1) < TOLERANCE) & (chances >= 0).all(axis=1)
            require(is_whole, "chances must be from 0, and add up to 1")
            require(game.chances(states[rows]) == chances, "chances is not always the same")
            outcomes = draw_outcomes(game, states[rows], self._rng.random(len(rows)))
            outcome = _check_step(game, states[rows], outcomes)
            self._note(self._rows, outcomes, notation_of(game).outcome_name)
            self._rows = everyone
            states = self._go_on(outcome, rows, states)
        raise RulesError(f"to_move gives CHANCE {MOST_THROWS:,} times in a row")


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
    if isinstance(game, powers.CandidateMoves) and not isinstance(
        game, powers.ImperfectInformation
    ):
        raise RulesError("a game with CandidateMoves must add ImperfectInformation too")
    if isinstance(game, powers.Symmetries):
        identity = np.arange(game.actions)
        if not all(np.array_equal(np.sort(row), identity) for row in game.move_symmetries):
            raise RulesError("a row of move_symmetries is not a permutation of the moves")
        if not np.array_equal(game.move_symmetries[0], identity):
            raise RulesError("row 0 of move_symmetries is not the identity")


def _checked_starts(game: Game, level: int, count: int, seed: int) -> Array:
    first, second = (call(game.reset, level, count, np.random.default_rng(seed)) for _ in range(2))
    if not isinstance(first, np.ndarray) or first.dtype.kind not in "buif":
        raise RulesError("reset must give an array of numbers")
    if first.ndim != 2 or len(first) != count:
        raise RulesError(f"reset gave shape {np.shape(first)}, not one row for each state")
    require(first == second, "reset gives different states for the same generator")
    return first


def _check_position(game: Game, states: Array) -> Array:
    count = len(states)
    legal = shaped(game.legal, (count, game.actions), "b", states)
    require(legal.any(axis=1), "an unfinished state has no legal move")
    players = shaped(game.to_move, (count,), "iu", states)
    require(players != CHANCE, "to_move gives CHANCE, but the game has no outcomes")
    require((players >= 0) & (players < game.players), "to_move is not a player")
    seen = shaped(game.observe, (count, *game.observation_shape), "buif", states)
    require(np.isfinite(seen), "an observation is not finite")
    alone = call(game.observe, states[-1:]), call(game.legal, states[-1:])
    if not (np.array_equal(alone[0], seen[-1:]) and np.array_equal(alone[1], legal[-1:])):
        raise RulesError("observe or legal depends on the other states of the batch")
    return legal


def _check_step(game: Game, states: Array, moves: Array) -> Transition:
    count = len(states)
    outcome = call(game.step, states, moves)
    if not isinstance(outcome, tuple) or len(outcome) != 3:
        raise RulesError("step must give three arrays: the states, the rewards and done")
    after, rewards, done = outcome
    require_states("step", after, states)
    require_shape("step's rewards", rewards, (count, game.players), "f")
    require_shape("step's done", done, (count,), "b")
    again = call(game.step, states[::-1].copy(), moves[::-1].copy())
    for one, other in zip((after, rewards, done), again, strict=True):
        require(one == other[::-1], _RANDOM_STEP)
    return after, rewards, done
