"""Rules, generators, notation and classical solvers. Internal: import from `zerodojo`."""

from zerodojo.games import flags

flags.install()
