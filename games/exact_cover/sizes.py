# FORWARD
from zerodojo.games.exact_cover.grids import JoinedSizes as JoinedSizes
