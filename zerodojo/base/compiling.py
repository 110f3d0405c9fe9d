# FORWARD
from zerodojo.base.timing import COMPILING as COMPILING
