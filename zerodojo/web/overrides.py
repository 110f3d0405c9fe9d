# FORWARD
from zerodojo.web.training.forms import checked as checked
