"""How a game meets the table network: its patterns, and the shapes that follow. Needs no torch."""

import numpy as np

from zerodojo.base.simd import LANES, aligned, whole_vectors
from zerodojo.games.game import Array, Game, MoveLists
from zerodojo.games.play.moves import legal_lists
from zerodojo.games.powers.move_patterns import MovePatterns
from zerodojo.games.powers.patterns import CellPatterns, Lookups, Patterns
from zerodojo.learner.nets.sparse.forward import REACH
from zerodojo.learner.nets.sparse.windows import ROWS_A_WINDOW, window_patterns, windows_of

_FEW_MOVES, _MANY_MOVES = 128, 1024


class TableLayout:
    """`width` is rounded up to whole vectors; the channels that this adds stay at zero."""

    def __init__(self, game: Game, width: int) -> None:
        self._game = game
        _, rows, columns = game.observation_shape
        self.width, self.cells = whole_vectors(width), rows * columns
        self.by_cell = isinstance(game, CellPatterns)
        self.line_kinds = game.line_kinds if isinstance(game, CellPatterns) else 0
        self.sent = self.by_cell * LANES * max(1, self.width // 32)
        self.pooled = self.width * (1 + self.by_cell)
        self.actions = game.actions
        self.move_planes = self.by_cell * game.actions // self.cells
        self.extra_moves = game.actions - self.move_planes * self.cells
        """Those whose logits come from the head alone: without patterns by cell, all of them."""
        self.policy_outputs = self.move_planes * (self.width + 1) + self.extra_moves
        self.has_many_moves = game.actions > min(max(_FEW_MOVES, 2 * self.cells), _MANY_MOVES)
        """Then only listed moves get a logit. With a move or two a cell, most are legal anyway."""
        self.has_move_patterns = isinstance(game, MovePatterns)
        if isinstance(game, MovePatterns):
            self.policy_outputs, self.has_many_moves = game.move_pattern_rows, True
        if isinstance(game, Patterns | CellPatterns):
            self.table_rows = game.pattern_rows
        else:
            self._windows = windows_of(*game.observation_shape)
            self.table_rows = len(self._windows) * ROWS_A_WINDOW
        # The border to the right of a row also serves as that to the left of the next.
        stride = columns + REACH
        self.steps = LANES * np.array([1, stride, stride + 1, stride - 1])
        places = (np.arange(rows)[:, None] + REACH) * stride + np.arange(columns) + REACH
        self.places = LANES * places.ravel()
        self.grid_size = LANES * ((rows + 2 * REACH) * stride + 2 * REACH)

    def lookups(self, observations: Array) -> Lookups:
        """A game with patterns of its own is observed through its states."""
        game = self._game
        if isinstance(game, CellPatterns):
            rows, cells, starts = game.cell_patterns(observations)
        else:
            cells, starts = np.empty(0), np.arange(len(observations) + 1)
            if isinstance(game, Patterns):
                rows = game.patterns(observations)
            else:
                rows = window_patterns(observations, self._windows)
        if len(starts) != len(observations) + 1 or (starts[0], starts[-1]) != (0, len(rows)):
            raise ValueError("the patterns do not have one part for each position")
        if len(cells) != len(rows) * self.by_cell:
            raise ValueError("the patterns do not have one cell for each site")
        return Lookups(
            np.ascontiguousarray(rows, np.int32),
            np.ascontiguousarray(cells, np.int32),
            np.ascontiguousarray(starts, np.int64),
        )

    def move_rows(self, states: Array, lists: MoveLists) -> Array:
        """Int32 [N, W, K]: the rows of the policy that add up to each listed move's logit."""
        if not isinstance(self._game, MovePatterns):
            return lists.moves.reshape(*lists.moves.shape, 1)
        rows = np.ascontiguousarray(self._game.move_patterns(states, lists), np.int32)
        if rows.ndim != 3 or len(rows) != len(states):
            raise ValueError("the move patterns do not have one part for each position")
        return rows

    def legal_lists(self, states: Array) -> MoveLists:
        return legal_lists(self._game, states)

    def spread(self, logits: Array, lists: MoveLists) -> Array:
        """[N, actions], from the logits of listed moves. The others get 0."""
        dense = np.zeros((len(logits), self.actions), np.float32)
        owners, slots = np.nonzero(np.arange(lists.moves.shape[1]) < lists.counts[:, None])
        dense[owners, lists.moves[owners, slots]] = logits[owners, slots]
        return dense

    def neighbours(self) -> Array:
        """[cells, LINES, REACH, 2]: the cells to each side, or one past the last for none."""
        grid = np.full(self.grid_size, self.cells)
        grid[self.places] = np.arange(self.cells)
        offsets = np.multiply.outer(self.steps, np.arange(1, REACH + 1)[:, None] * [1, -1])
        return grid[np.add.outer(self.places, offsets)]

    def grids(self, count: int) -> Array:
        return aligned(count, self.grid_size)
