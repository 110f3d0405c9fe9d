"""Where the learner, the actors and the evaluator run."""
