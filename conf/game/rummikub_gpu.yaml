# @package _global_
defaults:
  - rummikub
  - _self_
net:
  blocks: 8
  width: 128
  head_width: 128
search:
  simulations: 256
  cheap_simulations: 128
inference:
  backend: torch-cuda
actors:
  games: 512
  lanes: 2
learner:
  device: cuda
  batch_size: 1024
replay:
  max_mb: 1024
  min_window: 500000
  min_positions: 20000
