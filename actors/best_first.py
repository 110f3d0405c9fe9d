# FORWARD
# ruff: noqa
from zerodojo.actors.search.best_first import BestFirstSearch
