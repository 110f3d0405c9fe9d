"""How a run shows itself: metrics, the terminal, W&B and the report."""
