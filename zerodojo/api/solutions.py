# FORWARD
from zerodojo.api.solvers import Solution as Solution
from zerodojo.api.solvers import Step as Step
