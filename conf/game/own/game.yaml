# @package _global_
search:
  simulations: 64
  cheap_simulations: 24
  value_scale: 0.2
actors:
  opening_share: 0.5
  opening_moves: 6
learner:
  learning_rate: 3.0e-3
curriculum:
  baseline: random
evaluation:
  # A thousand playouts a move are slow in plain NumPy.
  opponents: [random, untrained, previous]
