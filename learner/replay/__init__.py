"""The store that a run's processes share, and the prioritized sampler."""
