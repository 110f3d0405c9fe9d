"""Go, with area scoring, positional superko and no suicide."""
