# FORWARD
from zerodojo.learner.nets.conv import halved as halved
from zerodojo.learner.nets.conv import padded as padded
from zerodojo.learner.nets.conv import unpadded as unpadded
from zerodojo.learner.nets.conv import widened as widened
