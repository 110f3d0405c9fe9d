"""One training run: its folder, its store and its driver."""
