"""Networks and model files. Only the modules that define a network import torch."""
