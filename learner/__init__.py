"""Everything that learns. Internal: import from `zerodojo`."""
