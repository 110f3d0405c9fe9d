"""The page of Rummikub."""
