"""The `zerodojo` command."""
