# FORWARD
# ruff: noqa
from zerodojo.actors.search.determinization import DeterminizedSearch as SampledSearch
