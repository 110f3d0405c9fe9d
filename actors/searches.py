# FORWARD
# ruff: noqa
from zerodojo.actors.search.interface import GREEDY
from zerodojo.actors.search.search import choose_search
