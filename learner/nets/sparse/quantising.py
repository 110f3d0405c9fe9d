# FORWARD
from zerodojo.learner.nets.model import SCALES as SCALES
from zerodojo.learner.nets.model import TABLE as TABLE
from zerodojo.learner.nets.model import dequantised as dequantised
from zerodojo.learner.nets.model import quantised as quantised
