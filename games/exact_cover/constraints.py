# FORWARD
from zerodojo.games.exact_cover.techniques import constraints_of as constraints_of
