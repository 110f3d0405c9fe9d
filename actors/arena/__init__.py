"""Measures players: matches, their openings and intervals, ratings, and a run's evaluations."""
