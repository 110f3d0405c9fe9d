# FORWARD
from zerodojo.web.catalog import KINDS as KINDS
