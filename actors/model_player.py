# FORWARD
from zerodojo.actors.players import Budget as Budget
from zerodojo.actors.players import calibration_states as typical_states  # noqa: F401
