"""Many games at once, from their starts to the episodes that the learner reads."""
