# FORWARD
# ruff: noqa
from zerodojo.actors.search.interface import MAX_SIMULATIONS, SearchSettings
