# @package _global_
defaults:
  - connect4_conv
  - _self_
net:
  blocks: 6
  width: 128
  head_width: 64
search:
  simulations: 32
  cheap_simulations: 12
  cache_mb: 128
inference:
  backend: torch-cuda
actors:
  games: 0
  lanes: 2
learner:
  device: cuda
  batch_size: 1024
  learning_rate: 4.0e-3
  half_width_steps: 0
replay:
  max_mb: 2048
  min_window: 50000
  min_positions: 4000
