# FORWARD
from zerodojo.learner.nets.build import try_network as try_network
