# @package _global_
search:
  simulations: 32
  cheap_simulations: 12
  value_scale: 0.3
actors:
  opening_share: 0.5
  opening_moves: 6
algo:
  search_value_share: 0.3
learner:
  learning_rate: 7.0e-3
  decay_share: 0.8
  half_width_steps: 4000
replay:
  samples_per_position: 3.0
  min_window: 5000
  window_share: 0.2
curriculum:
  baseline: random
evaluation:
  # A thousand playouts a move are slow in plain NumPy.
  opponents: [random, untrained, previous]
