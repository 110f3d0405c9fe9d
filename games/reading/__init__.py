"""`loader` opens a file, `formats` parses it, and a game's `Mapper` finds its positions."""
