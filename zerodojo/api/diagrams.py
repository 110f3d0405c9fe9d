# FORWARD
from zerodojo.api.positions import set_up as set_up
