# FORWARD
from zerodojo.games.exact_cover.solver import CoverTable as Table  # noqa: F401
