# FORWARD
from zerodojo.web.puzzles.grid import PuzzleBoard as PuzzleBoard
