"""What `check-game` runs."""
