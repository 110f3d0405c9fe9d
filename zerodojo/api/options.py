# FORWARD
from zerodojo.api import options_as_flags as options_as_flags
