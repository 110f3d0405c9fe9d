"""Everything that plays. Internal: import from `zerodojo`."""
