"""Puzzles of the form "choose options so that each constraint is covered once"."""
