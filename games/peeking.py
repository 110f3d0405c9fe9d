# FORWARD
from zerodojo.games.checks.peeking import find_peeking as find_peeking
from zerodojo.games.checks.peeking import refuse_peeking as refuse_peeking
