# @package _global_
game:
  name: connect4
net:
  kind: sparse
  blocks: 1
  width: 96
  head_width: 64
search:
  # On a CPU, many games with a small search teach more than few with a large one.
  simulations: 16
  cheap_simulations: 8
  value_scale: 0.3
actors:
  games: 2048
  opening_share: 0.9
  opening_moves: 16
algo:
  search_value_share: 0.1
  cut_traces: true
  cheap_policy_weight: 1.0
  auxiliary_weight: 0.0
learner:
  batch_size: 1024
  learning_rate: 4.0e-3
  table_rate_factor: 0.75
  weight_decay: 0.15
  decay_share: 0.8
  publish_seconds: 1.0
replay:
  alpha: 0.0
  max_mb: 512
  samples_per_position: 3.0
  min_window: 20000
  window_share: 0.3
