"""Reads files of positions: `loader` opens one, `formats` parses it, and a game's `Mapper` turns
its rows and values into the game's notation."""
