# @package _global_
game:
  name: renju
  start_size: 9
net:
  kind: conv
  blocks: 4
  width: 32
  head_width: 32
  max_pooling: true
search:
  simulations: 64
  cheap_simulations: 16
  considered: 8
  children: 24
  narrow: true
  value_scale: 0.1
actors:
  games: 128
  opening_share: 0.95
  opening_moves: 8
  forced_share: 0.15
algo:
  auxiliary_weight: 1.0
learner:
  batch_size: 64
  learning_rate: 2.0e-3
replay:
  min_window: 10000
curriculum:
  baseline: patterns
  threshold: 0.75
  window: 80
evaluation:
  opponents: [patterns, untrained]
