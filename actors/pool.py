# FORWARD
from zerodojo.actors.ratings import Pool as Pool
