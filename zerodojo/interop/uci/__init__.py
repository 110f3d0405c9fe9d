"""The Universal Chess Interface: our engine, and other engines as players."""

GAME = "chess"
