"""Renju and Gomoku: five in a row."""
