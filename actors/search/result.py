# FORWARD
# ruff: noqa
from zerodojo.actors.search.interface import Evaluate, Search, SearchResult
