"""Draws a puzzle as an RGB image."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.figure_sudoku.game import FigureSudoku
from zerodojo.games.game import Array
from zerodojo.games.sudoku.cells import BOXES

_CELL = 48
_INK, _PAPER = "#222222", "#ffffff"
_COLOURS = ("#d7301f", "#1a9850", "#2166ac", "#f0b400", "#bbbbbb")
_CORNERS = (64, 4, 3, 6)


def picture(game: ExactCoverPuzzle, state: Array) -> Array:
    """Uint8 [height, width, 3]."""
    side = game.observation_shape[1]
    image = Image.new("RGB", (side * _CELL,) * 2, _PAPER)
    pen = ImageDraw.Draw(image)
    centres = [
        ((cell % side + 0.5) * _CELL, (cell // side + 0.5) * _CELL) for cell in range(side**2)
    ]
    if isinstance(game, FigureSudoku):
        box = side, side
        for centre, figure in zip(centres, game.attributes(state[None])[0].T, strict=True):
            _draw_figure(pen, centre, *figure)
    else:
        box, font = BOXES[side], ImageFont.load_default(0.6 * _CELL)
        for centre, symbol in zip(centres, game.format(state), strict=True):
            pen.text(centre, symbol.strip("."), _INK, font, anchor="mm")
    for line in range(side + 1):
        at, end = line * _CELL, side * _CELL
        pen.line([(0, at), (end, at)], _INK, 1 if line % box[0] else 4)
        pen.line([(at, 0), (at, end)], _INK, 1 if line % box[1] else 4)
    return np.array(image)


def _draw_figure(
    pen: ImageDraw.ImageDraw, centre: tuple[float, float], shape: int, colour: int
) -> None:
    """A shape with no colour is grey, and a colour with no shape is a bar."""
    x, y = centre
    if shape >= 0:
        pen.regular_polygon((x, y, 0.38 * _CELL), _CORNERS[shape], fill=_COLOURS[colour])
    elif colour >= 0:
        pen.line([(x - 0.3 * _CELL, y), (x + 0.3 * _CELL, y)], _COLOURS[colour], _CELL // 8)
