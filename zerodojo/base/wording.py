# FORWARD
from zerodojo.base.errors import listed as listed
