# FORWARD
from zerodojo.games.checks.conformance import faults_of_rules as faults_of_rules
from zerodojo.games.checks.conformance import peeking_in as peeking_in
