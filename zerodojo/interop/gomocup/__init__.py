"""The Gomocup protocol, from both sides: our engine, and other engines as players."""
