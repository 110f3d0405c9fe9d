# FORWARD
from zerodojo.run.models import fixed_models as fixed_models
