"""What playing any game needs: its dice, its moves, its points and its opening rules."""
