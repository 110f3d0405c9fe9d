# @package _global_
game:
  name: renju
net:
  kind: sparse
  blocks: 2
  width: 48
  head_width: 64
search:
  simulations: 48
  cheap_simulations: 16
  considered: 8
  children: 24
  narrow: true
  value_scale: 0.2
actors:
  games: 256
  opening_share: 0.95
  opening_moves: 8
  opening_tries: 8
  # A drawn game fills the board, at many times the cost of a won one.
  cut_off_after: 50
  forced_share: 0.05
algo:
  search_value_share: 0.3
  cheap_policy_weight: 1.0
  value_weight: 1.5
  auxiliary_weight: 0.0
learner:
  batch_size: 256
  learning_rate: 3.0e-3
  decay_share: 0.8
replay:
  augment: false
  alpha: 0.0
  max_mb: 1024
  samples_per_position: 6.0
  min_window: 5000
  window_share: 0.25
curriculum:
  baseline: patterns
  # On the small boards a sound defence draws many games.
  threshold: 0.55
  window: 40
evaluation:
  every_seconds: 30
  final_games: 60
  opponents: [patterns, untrained]
