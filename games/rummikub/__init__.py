"""Rummikub, and the exact optimiser that proposes its plays."""
