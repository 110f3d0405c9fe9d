# @package _global_
net:
  kind: sparse
  blocks: 1
  width: 64
  head_width: 64
search:
  simulations: 32
  cheap_simulations: 12
  value_scale: 0.3
actors:
  games: 512
  opening_share: 0.5
  opening_moves: 6
algo:
  search_value_share: 0.3
learner:
  batch_size: 512
  learning_rate: 4.0e-3
  decay_share: 0.8
replay:
  alpha: 0.0
  samples_per_position: 3.0
  min_window: 20000
  window_share: 0.2
curriculum:
  baseline: random
evaluation:
  # A thousand playouts a move are slow in plain NumPy.
  opponents: [random, untrained, previous]
