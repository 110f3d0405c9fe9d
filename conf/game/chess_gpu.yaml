# @package _global_
defaults:
  - chess
  - _self_
net:
  kind: conv
  blocks: 8
  width: 160
  head_width: 128
search:
  simulations: 48
  cheap_simulations: 16
  considered: 8
  children: 24
  cache_mb: 128
inference:
  backend: torch-cuda
actors:
  games: 0
  lanes: 2
learner:
  device: cuda
  batch_size: 1024
  learning_rate: 2.0e-3
  table_rate_factor: 3.0
  publish_seconds: 3.0
replay:
  max_mb: 2048
  min_window: 200000
  min_positions: 20000
