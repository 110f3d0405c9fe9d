"""Chess: its rules on bitboards, the patterns for its network, and FEN, SAN and PGN."""
