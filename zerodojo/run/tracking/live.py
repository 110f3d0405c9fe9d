# FORWARD
from zerodojo.run.tracking.metrics import LIVE_FORMAT as FORMAT  # noqa: F401
from zerodojo.run.tracking.metrics import LiveStatus as LiveStatus
