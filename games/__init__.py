"""Rules, generators, notation and classical solvers. Internal: import from `zerodojo`."""
