"""Draws the grid of a puzzle as an RGB image."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from zerodojo.games.game import Array

CELL, INK, _PAPER = 48, "#222222", "#ffffff"


def grid_picture(
    side: int,
    box: tuple[int, int],
    contents: Iterable[Any],
    draw_cell: Callable[[ImageDraw.ImageDraw, float, float, Any], None],
) -> Array:
    """`draw_cell` gets the centre and the content of each cell. `box` is a height and a width."""
    image = Image.new("RGB", (side * CELL,) * 2, _PAPER)
    pen = ImageDraw.Draw(image)
    for cell, content in enumerate(contents):
        draw_cell(pen, (cell % side + 0.5) * CELL, (cell // side + 0.5) * CELL, content)
    for line in range(side + 1):
        at, end = line * CELL, side * CELL
        pen.line([(0, at), (end, at)], INK, 1 if line % box[0] else 4)
        pen.line([(at, 0), (at, end)], INK, 1 if line % box[1] else 4)
    return np.array(image)
