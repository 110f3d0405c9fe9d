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
  simulations: 32
  cheap_simulations: 10
  considered: 8
  children: 16
  narrow: true
  value_scale: 0.2
actors:
  games: 128
  opening_share: 0.5
  opening_moves: 4
algo:
  search_value_share: 0.2
  cheap_policy_weight: 1.0
  value_weight: 1.5
  auxiliary_weight: 3.0
learner:
  batch_size: 128
  learning_rate: 3.0e-3
  decay_share: 0.8
replay:
  augment: false
  alpha: 0.0
  max_mb: 1024
  samples_per_position: 3.0
  min_window: 10000
  window_share: 0.25
curriculum:
  baseline: captures
  threshold: 0.85
  window: 40
evaluation:
  every_seconds: 30
  final_games: 60
  opponents: [captures, untrained]
