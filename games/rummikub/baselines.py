# FORWARD
from zerodojo.games.rummikub.game import MAX_TILES_SCORES as MAX_TILES_SCORES
