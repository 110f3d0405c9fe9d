# @package _global_
defaults:
  - go_conv
  - _self_
net:
  blocks: 6
  width: 96
  head_width: 64
search:
  simulations: 64
  cheap_simulations: 16
  considered: 16
  children: 32
  cache_mb: 256
inference:
  backend: torch-cuda
actors:
  games: 0
  lanes: 2
learner:
  device: cuda
  batch_size: 1024
  learning_rate: 3.0e-3
replay:
  max_mb: 2048
  min_window: 200000
  min_positions: 20000
