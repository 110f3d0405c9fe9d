# FORWARD
from zerodojo.actors.inference.chooser import InferenceSettings as InferenceSettings
