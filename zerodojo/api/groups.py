# FORWARD
from zerodojo.api.comparing import settings_table as settings_table
