"""The pages of Sudoku and Figure-Sudoku."""
