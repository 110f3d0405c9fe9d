# FORWARD
from zerodojo.actors.players import Budget as Budget
