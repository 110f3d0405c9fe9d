"""Figure-Sudoku: sixteen coloured shapes on a 4x4 grid."""
