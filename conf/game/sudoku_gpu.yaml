# @package _global_
defaults:
  - sudoku_constraint
  - _self_
net:
  blocks: 32
  width: 64
  head_width: 32
inference:
  backend: torch-cuda
actors:
  games: 1024
  lanes: 2
learner:
  device: cuda
  batch_size: 512
  learning_rate: 2.0e-3
replay:
  max_mb: 1024
  min_window: 50000
  min_positions: 5000
