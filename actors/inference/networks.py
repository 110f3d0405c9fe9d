# FORWARD
from zerodojo.actors.inference.chooser import CALIBRATION_STATES as CALIBRATION_STATES
from zerodojo.actors.inference.chooser import FetchWeights as FetchWeights
from zerodojo.actors.inference.chooser import OwnNetwork as OwnNetwork
