"""Measurements behind the figures in docs/benchmarks.md. Run them on a quiet machine."""
