# FORWARD
from zerodojo.interop.gomocup.opponent import Swap2Negotiator as Swap2Asker  # noqa: F401
