# FORWARD
from zerodojo.base.arguments import as_flags as as_flags
from zerodojo.base.arguments import giving as giving
from zerodojo.base.arguments import is_given as is_given
from zerodojo.base.arguments import takes_consent as takes_consent
