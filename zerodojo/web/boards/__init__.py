"""The pages of Renju, Gomoku and Connect Four."""
