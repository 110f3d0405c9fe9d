# FORWARD
from zerodojo.run.models import ModelName as ModelName
from zerodojo.run.models import naming as naming
from zerodojo.run.models import read_model as read_model
from zerodojo.run.models import recorded_params as recorded_params
from zerodojo.run.models import run_of as run_of
from zerodojo.run.models import with_code as with_code
from zerodojo.run.models import with_runs_network as with_runs_network
