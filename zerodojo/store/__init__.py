"""Episodes, weights and events, in Redis or SQLite."""
