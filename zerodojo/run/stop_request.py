# FORWARD
from zerodojo.run.signals import StopRequest as StopRequest
