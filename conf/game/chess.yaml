# @package _global_
game:
  name: chess
net:
  kind: sparse
  blocks: 1
  width: 96
  head_width: 32
search:
  simulations: 20
  cheap_simulations: 10
  considered: 5
  children: 8
  value_scale: 0.7
actors:
  games: 256
  opening_share: 0.95
  opening_moves: 10
  cut_off_after: 240
  forced_share: 0.1
algo:
  search_value_share: 0.1
  cheap_policy_weight: 1.0
  value_weight: 3.0
  auxiliary_weight: 0.0
learner:
  batch_size: 512
  learning_rate: 3.0e-3
  table_rate_factor: 0.75
  weight_decay: 0.2
  decay_share: 0.8
  publish_seconds: 1.5
replay:
  augment: false
  alpha: 0.0
  max_mb: 1024
  # With more, the network learns the outcome of each game by heart.
  samples_per_position: 2.5
  min_window: 15000
  window_share: 0.3
evaluation:
  games: 20
  final_games: 60
  opponents: [random, untrained, previous]
