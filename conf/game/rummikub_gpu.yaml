# @package _global_
defaults:
  - rummikub
  - _self_
net:
  blocks: 4
  width: 64
  head_width: 256
inference:
  backend: torch-cuda
actors:
  games: 512
  lanes: 2
  # A GPU keeps only the newest weights.
  earlier_share: 0.0
learner:
  device: cuda
  batch_size: 1024
replay:
  max_mb: 1024
  min_window: 500000
  min_positions: 20000
