"""Connect Four: solved, and so the yardstick for how well the trainer learns."""
