"""Completing twelve queens: a new exact-cover puzzle is its table and its levels.

zerodojo train game=examples/queens.py stop.minutes=1 run.dir=runs/queens
zerodojo generate examples/queens.py --level 3 > queens.txt
zerodojo solve examples/queens.py queens.txt --model runs/queens
"""

import zerodojo

SIZE = 12


class Queens(zerodojo.TablePuzzle):
    name = "queens"

    def __init__(self) -> None:
        options = {
            f"{'abcdefghijklmnopqrstuvwxyz'[file]}{rank + 1}": [
                ("rank", rank + 1),
                ("file", file + 1),
                ("diagonal", rank - file),
                ("antidiagonal", rank + file),
            ]
            for rank in range(SIZE)
            for file in range(SIZE)
        }
        # Every rank and file has a queen, but a diagonal need not.
        diagonals = [line for lines in options.values() for line in lines[2:]]
        levels = [
            zerodojo.Level("singles", blank_share=0.4),
            zerodojo.Level("singles"),
            zerodojo.Level("backtracking"),
        ]
        super().__init__(options, levels, optional=diagonals)
