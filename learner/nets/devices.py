# FORWARD
from zerodojo.base.cuda import cuda_fault as cuda_fault
from zerodojo.base.cuda import pick_device as pick_device
