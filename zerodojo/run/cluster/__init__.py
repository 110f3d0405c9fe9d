"""Where the learner, the actors and the evaluator run."""

OBJECT_STORE_BYTES = 80 * 2**20
"""Ray's minimum: episodes and weights go through the run's store, not through Ray's."""

NODE_ENVIRONMENT = {
    # At Ray's own 15, the workers get 3% of a core beside a busy program.
    "RAY_worker_niceness": "0",
    # Left alone, the logs grow by about 0.85 GB a week.
    "RAY_ROTATION_MAX_BYTES": str(4 * 2**20),
    "RAY_ROTATION_BACKUP_COUNT": "1",
}
"""For each Ray node that we start, where the user has not set them."""
