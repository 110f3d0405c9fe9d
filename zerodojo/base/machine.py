# FORWARD
from zerodojo.base.timing import collect_seldom_at_start as collect_seldom_at_start
from zerodojo.base.timing import usable_cores as usable_cores
