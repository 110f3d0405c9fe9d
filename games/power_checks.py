"""What `check-game` asks of each optional power."""

from collections.abc import Callable
from typing import Any

import numpy as np

from zerodojo.games import powers
from zerodojo.games.checking import TOLERANCE, Checking, Fault, require_shape
from zerodojo.games.game import NO_MOVE, Array, Transition
from zerodojo.games.notation import Pictures, Records, notation_of
from zerodojo.games.patterns import CellPatterns, Patterns

_SOLVER_EFFORT = 20


class PowerChecks(Checking):
    def _check_hiding(self, game: powers.ImperfectInformation, states: Array, legal: Array) -> None:
        other = self._call(game.resample, states, self._rng)
        if np.shape(other) != states.shape or getattr(other, "dtype", None) != states.dtype:
            raise Fault("resample changes the shape or the type of the states")
        self._has_resampled |= bool((other != states).any())
        self._require_alike(states, other, legal, "what is hidden leaks into")
        for player in range(game.players):
            players = np.full(len(states), player)
            viewers = self._call(game.viewer, self._call(game.seen_by, states, players))
            self._require(viewers == players, "viewer does not give the player of seen_by")
        one, two = (game.resample(rows, np.random.default_rng(0)) for rows in (states, other))
        self._require(one == two, "what is hidden leaks into resample")

    def _require_alike(self, states: Array, others: Array, legal: Array, fault: str) -> None:
        game = self._game
        self._require(self._call(game.legal, others) == legal, f"{fault} the legal moves")
        seen = self._call(game.observe, others) == game.observe(states)
        self._require(seen, f"{fault} the observation")

    def _check_forced(self, game: powers.ForcedMoves, states: Array, legal: Array) -> None:
        forced = self._shaped(game.forced, (len(states),), "i", states)
        moves = np.where(forced == NO_MOVE, legal.argmax(axis=1), forced)
        self._require_legal(legal, moves, "a forced move")
        quick = self._call(game.play_forced, states)
        _, returns, done = plain = powers.ForcedMoves.play_forced(game, states)
        # Forced moves in another order may reach a lost end at another point, but not miss it.
        same = (quick[0] == plain[0]).all(axis=1) | done
        same &= (quick[2] == done) & np.isclose(quick[1], returns, atol=TOLERANCE).all(axis=1)
        self._require(same, "play_forced differs from playing the forced moves one by one")

    def _check_pruning(self, game: powers.Pruning, states: Array, legal: Array) -> None:
        logits = self._rng.normal(size=legal.shape).astype(np.float32)
        branches = self._shaped(game.branches, legal.shape, "b", states, legal, logits)
        self._require(branches.any(axis=1), "branches has no move")
        self._require(legal | ~branches, "a move of branches is not legal")

    def _check_storage(self, game: powers.CompactStorage, states: Array, legal: Array) -> None:
        restored = self._call(game.from_stored, self._call(game.to_stored, states))
        self._require_alike(states, restored, legal, "from_stored does not bring back")

    def _check_patterns(self, game: Patterns, states: Array, _: Array) -> None:
        self._call(game.patterns, states)

    def _check_sites(self, game: CellPatterns, states: Array, _: Array) -> None:
        self._call(game.cell_patterns, states)

    def _check_candidates(self, game: powers.CandidateMoves, states: Array, legal: Array) -> None:
        features = self._shaped(game.offered, (*legal.shape, game.move_features), "buif", states)
        self._require(np.isfinite(features), "a feature of offered is not finite")

    def _check_solver(self, game: powers.Solver, states: Array, legal: Array) -> None:
        lines = self._call(game.winning_lines, states, _SOLVER_EFFORT)
        require_shape("winning_lines", lines, (len(states), np.shape(lines)[-1] or 1), "i")
        claimed = lines[:, 0] != NO_MOVE
        moves = np.where(claimed, lines[:, 0], legal.argmax(axis=1))
        self._require_legal(legal, moves, "the first move of winning_lines")
        _, rewards, done = self._call(game.step, states, moves)
        lost = done & (rewards[np.arange(len(states)), game.to_move(states)] < 0)
        self._require(~(claimed & lost), "the first move of winning_lines loses the game")

    def _check_baselines(self, game: powers.Baselines, states: Array, _: Array) -> None:
        for name in game.baseline_names:
            found = self._call(game.baseline_moves, name, states, self._rng)
            if not isinstance(found, tuple) or len(found) != 2:
                raise Fault("baseline_moves must give two arrays: the states and the moves")
            require_shape("baseline_moves' states", found[0], states.shape, "buif")
            require_shape("baseline_moves' moves", found[1], (len(states),), "iu")
            self._require_legal(game.legal(found[0]), found[1], f"a move of the baseline {name}")

    def _check_openings(self, game: powers.Openings, states: Array, legal: Array) -> None:
        moves = self._shaped(game.opening_moves, (len(states),), "iu", states, self._rng)
        self._require_legal(legal, moves, "a move of opening_moves")

    def _require_legal(self, legal: Array, moves: Array, what: str) -> None:
        allowed = legal & (np.arange(legal.shape[1]) == moves[:, None])
        self._require(allowed.any(axis=1), f"{what} is not legal")

    def _check_symmetries(
        self,
        game: powers.Symmetries,
        states: Array,
        legal: Array,
        moves: Array,
        outcome: Transition,
    ) -> None:
        after, rewards, done = outcome
        for index, images in enumerate(game.move_symmetries):
            turned = self._call(game.transform, states, index)
            fault = f"symmetry {index} does not commute with"
            self._require(self._call(game.legal, turned)[:, images] == legal, f"{fault} legal")
            expected = self._call(game.transform, after, index), rewards, done
            found = self._call(game.step, turned, images[moves])
            for one, other in zip(found, expected, strict=True):
                self._require(one == other, f"{fault} the next move")

    def _check_extras(self, starts: Array, finals: Array) -> None:
        game, count = self._game, len(starts)
        if isinstance(game, powers.Goal):
            self._shaped(game.solved, (count,), "b", finals)
        if isinstance(game, powers.FastPlayouts):
            returns = self._shaped(game.playout, (count, game.players), "f", starts, self._rng)
            self._require_in_bounds(returns, "a playout's return")
        if isinstance(game, powers.AuxiliaryTargets):
            _, rows, columns = game.observation_shape
            shape = count, game.auxiliary_planes * rows * columns
            labels = self._shaped(game.auxiliary, shape, "f", starts, finals)
            self._require(~((labels < 0) | (labels > 1)), "an auxiliary target is outside 0..1")
        if isinstance(game, powers.BoardSizes):
            margins = self._shaped(game.board_margins, (count,), "iu", game.observe(starts))
            fits = (margins >= 0) & (2 * margins < min(game.observation_shape[1:]))
            self._require(fits, "board_margins leaves no board, or is negative")
        if isinstance(game, Records):
            for suffix in game.record_suffixes:
                if not isinstance(self._call(game.format_record, starts[0], [], suffix), str):
                    raise Fault(f"format_record gives no text for {suffix}")
        if isinstance(game, Pictures):
            picture = self._call(game.picture, starts[0])
            require_shape("picture", picture, (*np.shape(picture)[:2], 3), "iu")
        notation = notation_of(game)
        for move in np.flatnonzero(game.legal(starts[:1])[0])[:16]:
            name = self._call(notation.move_name, int(move))
            if self._call(notation.parse_move, starts[0], name) != move:
                raise Fault(f"parse_move does not read back the name of move {move}")
        self._call(notation.draw, starts[0])


POSITION_CHECKS: dict[type, Callable[[PowerChecks, Any, Array, Array], None]] = {
    powers.ImperfectInformation: PowerChecks._check_hiding,
    powers.CandidateMoves: PowerChecks._check_candidates,
    powers.CompactStorage: PowerChecks._check_storage,
    powers.ForcedMoves: PowerChecks._check_forced,
    powers.Pruning: PowerChecks._check_pruning,
    Patterns: PowerChecks._check_patterns,
    CellPatterns: PowerChecks._check_sites,
    powers.Solver: PowerChecks._check_solver,
    powers.Baselines: PowerChecks._check_baselines,
    powers.Openings: PowerChecks._check_openings,
}
