"""`python -m zerodojo`."""

import json
import os
import sys

from zerodojo.cli.main import main

# From `control.detach`, which keeps passwords off the command line.
if os.environ.pop("ZERODOJO_ARGUMENTS_ON_STDIN", None):
    sys.argv[1:] = json.load(sys.stdin)
main()
