# FORWARD
from zerodojo.base.jit import specialised as specialised
