# FORWARD
from zerodojo.api.solvers import require_classical as require_classical
