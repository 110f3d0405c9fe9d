# FORWARD
from zerodojo.web.training.requests import Requests as Requests
