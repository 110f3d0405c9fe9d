"""Checks that a game keeps the promises of the Game interface, by playing it at random."""

from collections.abc import Callable
from contextlib import suppress
from numbers import Real

import numpy as np

from zerodojo.base.checks import check_range
from zerodojo.base.errors import cause_of, place_of
from zerodojo.base.plugins import defined_at, own_place
from zerodojo.games import powers
from zerodojo.games.chance import MOST_THROWS, awaits_chance, draw_outcomes
from zerodojo.games.checking import TOLERANCE, Fault, require_shape
from zerodojo.games.game import CHANCE, MAX_PLAYERS, Array, Game, Transition
from zerodojo.games.moves import offer_at_random, random_moves
from zerodojo.games.notation import Records, notation_of
from zerodojo.games.peeking import find_peeking
from zerodojo.games.power_checks import POSITION_CHECKS, PowerChecks
from zerodojo.games.rules.checked import checked
from zerodojo.games.rules.faults import RulesError

_DECLARED = {
    powers.AuxiliaryTargets: "auxiliary_planes",
    powers.Baselines: "baseline_names",
    powers.CandidateMoves: "move_features",
    powers.Chance: "outcomes",
    powers.Symmetries: "move_symmetries",
    Records: "record_suffixes",
}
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
        checker = _Checker(game, level, games, seed)
        try:
            checker.run()
        except (Fault, RulesError) as fault:
            faults.append(f"level {level}: {fault}{checker.example(fault.row)}")
        except Exception as error:  # noqa: BLE001 - a result of the wrong kind fails where it is used
            where = own_place(error) or defined_at(type(game)) or place_of(error)
            cause = f"the game gave something unusable: {cause_of(error)}, at {where}"
            faults.append(f"level {level}: {cause}{checker.example(0)}")
    return faults


class _Checker(PowerChecks):
    def run(self) -> None:
        game = self._game
        self._check_declarations()
        states, self._started = self._reset(), True
        self._finals, self._paid = states.copy(), np.zeros((3, self._count, game.players))
        states = self._throw(states)
        starts, started = states.copy(), self._rows
        for _ in range(game.max_steps):
            if not len(states):
                break
            states = self._call(offer_at_random, game, states, self._rng)
            legal = self._check_position(states)
            for power, check in POSITION_CHECKS.items():
                if isinstance(game, power):
                    check(self, game, states, legal)
            moves = random_moves(legal, self._rng)
            after, _, done = outcome = self._check_step(states, moves)
            if isinstance(game, powers.Symmetries):
                self._check_symmetries(game, states, legal, moves, outcome)
            self._note(self._rows, moves, notation_of(game).move_name)
            self._require(
                (after != states).any(axis=1) | done, "legal allows a move that does nothing"
            )
            states = self._throw(self._go_on(outcome, np.arange(len(states)), states))
        # Where dice decide the length there may be no longest game.
        if len(states) > isinstance(game, powers.Chance) * self._count // 2:
            raise Fault(f"no end within max_steps, {game.max_steps}: see done and legal")
        self._rows = np.arange(self._count)
        total, lowest, highest = self._paid
        self._require_in_bounds(np.maximum(total - lowest, highest - total), "a player's return")
        if isinstance(game, powers.ImperfectInformation) and not self._has_resampled:
            raise Fault("what is hidden leaks into the search, as resample changes nothing")
        if not len(started):
            raise Fault("chance ends every game before anyone has moved")
        self._rows = started
        self._check_extras(starts, self._finals[started])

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
        self._require(np.isfinite(total[self._rows]), "a reward is not finite")
        lowest[:], highest[:] = np.minimum(lowest, total), np.maximum(highest, total)
        if ended.any():
            is_stuck = ~ended
            is_stuck[ended] = ~self._call(self._game.legal, states[ended]).any(axis=1)
            self._require(is_stuck, "a finished state still has legal moves")
        self._rows = self._rows[~ended]
        return states[~ended]

    def _throw(self, states: Array) -> Array:
        """The unfinished states, once a player is to move in each."""
        game = self._game
        for _ in range(MOST_THROWS):
            if not len(rows := np.flatnonzero(self._call(awaits_chance, game, states))):
                return states
            assert isinstance(game, powers.Chance)
            everyone, self._rows = self._rows, self._rows[rows]
            chances = self._shaped(game.chances, (len(rows), game.outcomes), "f", states[rows])
            is_whole = (np.abs(chances.sum(axis=1) - 1) < TOLERANCE) & (chances >= 0).all(axis=1)
            self._require(is_whole, "chances must be from 0, and add up to 1")
            self._require(game.chances(states[rows]) == chances, "chances is not always the same")
            outcomes = draw_outcomes(game, states[rows], self._rng.random(len(rows)))
            outcome = self._check_step(states[rows], outcomes)
            self._note(self._rows, outcomes, notation_of(game).outcome_name)
            self._rows = everyone
            states = self._go_on(outcome, rows, states)
        raise Fault(f"to_move gives CHANCE {MOST_THROWS:,} times in a row")

    def _check_declarations(self) -> None:
        game = self._game
        shape = np.array(game.observation_shape)
        if shape.shape != (3,) or shape.dtype.kind not in "iu" or shape.min() < 1:
            raise Fault("observation_shape must be (planes, rows, columns)")
        _, rows, columns = game.observation_shape
        fits = {"cells": game.actions >= rows * columns, "columns": game.actions == columns}
        if not fits.get(game.move_layout, game.move_layout == "flat"):
            raise Fault(f"move_layout {game.move_layout} does not fit {game.actions} actions")
        for power, key in _DECLARED.items():
            if (
                power in type(game).__mro__
                and not isinstance(game, power)
                and key not in vars(game)
            ):
                raise Fault(f"a game that adds {power.__name__} needs the attribute {key}")
        if isinstance(game, powers.CandidateMoves) and not isinstance(
            game, powers.ImperfectInformation
        ):
            raise Fault("a game with CandidateMoves must add ImperfectInformation too")
        if isinstance(game, powers.Symmetries):
            identity = np.arange(game.actions)
            if not all(np.array_equal(np.sort(row), identity) for row in game.move_symmetries):
                raise Fault("a row of move_symmetries is not a permutation of the moves")
            if not np.array_equal(game.move_symmetries[0], identity):
                raise Fault("row 0 of move_symmetries is not the identity")

    def _reset(self) -> Array:
        first, second = (
            self._call(
                self._game.reset, self._level, self._count, np.random.default_rng(self._seed)
            )
            for _ in range(2)
        )
        if not isinstance(first, np.ndarray) or first.dtype.kind not in "buif":
            raise Fault("reset must give an array of numbers")
        if first.ndim != 2 or len(first) != self._count:
            raise Fault(f"reset gave shape {np.shape(first)}, not one row for each state")
        self._require(first == second, "reset gives different states for the same generator")
        return first

    def _check_position(self, states: Array) -> Array:
        game, count = self._game, len(states)
        legal = self._shaped(game.legal, (count, game.actions), "b", states)
        self._require(legal.any(axis=1), "an unfinished state has no legal move")
        players = self._shaped(game.to_move, (count,), "iu", states)
        self._require(players != CHANCE, "to_move gives CHANCE, but the game has no outcomes")
        self._require((players >= 0) & (players < game.players), "to_move is not a player")
        seen = self._shaped(game.observe, (count, *game.observation_shape), "buif", states)
        self._require(np.isfinite(seen), "an observation is not finite")
        alone = self._call(game.observe, states[-1:]), self._call(game.legal, states[-1:])
        if not (np.array_equal(alone[0], seen[-1:]) and np.array_equal(alone[1], legal[-1:])):
            raise Fault("observe or legal depends on the other states of the batch")
        return legal

    def _check_step(self, states: Array, moves: Array) -> Transition:
        game, count = self._game, len(states)
        outcome = self._call(game.step, states, moves)
        if not isinstance(outcome, tuple) or len(outcome) != 3:
            raise Fault("step must give three arrays: the states, the rewards and done")
        after, rewards, done = outcome
        if np.shape(after) != states.shape or getattr(after, "dtype", None) != states.dtype:
            raise Fault("step changes the shape or the type of the states")
        require_shape("step's rewards", rewards, (count, game.players), "f")
        require_shape("step's done", done, (count,), "b")
        again = self._call(game.step, states[::-1].copy(), moves[::-1].copy())
        for one, other in zip((after, rewards, done), again, strict=True):
            self._require(one == other[::-1], _RANDOM_STEP)
        return after, rewards, done
