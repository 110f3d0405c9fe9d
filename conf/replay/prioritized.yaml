alpha: 0.6
