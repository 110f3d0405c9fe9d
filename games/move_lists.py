# FORWARD
from zerodojo.games.moves import listed as listed
from zerodojo.games.moves import lists_of as lists_of
from zerodojo.games.moves import mask_of as mask_of
