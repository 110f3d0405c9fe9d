"""Finds a call that does not return, in any process of a run, and names its line."""
