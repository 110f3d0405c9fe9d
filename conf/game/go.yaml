# @package _global_
game:
  name: go
  start_size: 7
  komi_spread: 4.0
net:
  kind: sparse
  blocks: 4
  width: 32
  head_width: 64
search:
  simulations: 16
  cheap_simulations: 6
  considered: 6
  children: 16
  narrow: true
  value_scale: 0.6
actors:
  games: 96
  opening_share: 0.5
  opening_moves: 4
algo:
  search_value_share: 0.2
  auxiliary_value_share: 0.8
  cheap_policy_weight: 1.0
  value_weight: 5.0
  auxiliary_weight: 3.0
learner:
  batch_size: 128
  learning_rate: 5.0e-3
  table_rate_factor: 0.4
  decay_share: 0.8
replay:
  augment: false
  alpha: 0.0
  max_mb: 1024
  # All of a game's positions have the same labels, which are soon learnt by heart.
  samples_per_position: 2.0
  min_window: 80000
  window_share: 0.4
curriculum:
  baseline: captures
  threshold: 0.8
  window: 40
evaluation:
  every_seconds: 30
  final_games: 60
  opponents: [captures, untrained]
