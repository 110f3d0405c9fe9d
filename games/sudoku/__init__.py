"""Sudoku, as an exact-cover puzzle."""
