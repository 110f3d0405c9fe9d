# @package _global_
defaults:
  - /game/conv/connect4
  - _self_
net:
  blocks: 8
  width: 128
  head_width: 64
search:
  simulations: 256
  cheap_simulations: 64
  cache_mb: 128
inference:
  backend: torch-cuda
actors:
  games: 4096
  lanes: 2
learner:
  device: cuda
  batch_size: 2048
  learning_rate: 2.0e-3
  half_width_steps: 0
replay:
  max_mb: 1024
  min_window: 200000
  min_positions: 20000
