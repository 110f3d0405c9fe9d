"""`python -m zerodojo`."""

from zerodojo.cli.main import main

main()
