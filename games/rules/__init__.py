"""Games that are written for one position, and compiled."""
