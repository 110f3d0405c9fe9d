"""Where the learner, the actors and the evaluator run."""

OBJECT_STORE_BYTES = 80 * 2**20
"""Ray's minimum: episodes and weights go through the run's store, not through Ray's."""
