# @package _global_
game:
  name: renju
  start_size: 9
net:
  kind: conv
  blocks: 3
  width: 32
  head_width: 32
  max_pooling: true
search:
  simulations: 32
  cheap_simulations: 10
  considered: 8
  children: 24
  narrow: true
  value_scale: 0.2
actors:
  games: 128
  opening_share: 0.95
  opening_moves: 8
  forced_share: 0.15
inference:
  backend: onnx-int8
algo:
  search_value_share: 0.3
  auxiliary_weight: 0.2
learner:
  batch_size: 64
  learning_rate: 5.0e-3
  decay_share: 0.8
  half_width_steps: 4000
replay:
  alpha: 0.0
  samples_per_position: 3.0
  min_window: 5000
  window_share: 0.2
curriculum:
  baseline: patterns
  # On the small boards a sound defence draws many games.
  threshold: 0.55
  window: 40
evaluation:
  every_seconds: 90
  final_games: 60
  opponents: [patterns, untrained]
