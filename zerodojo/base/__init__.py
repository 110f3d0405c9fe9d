"""What every other part needs: errors, the Numba decorators, checks and the file envelope."""
