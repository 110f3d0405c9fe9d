alpha: 0.0
