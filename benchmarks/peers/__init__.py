"""Connect Four drivers for zerodojo and its peers. `benchmarks.versus` runs them in turn."""
