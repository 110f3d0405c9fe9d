# @package _global_
# The convolutional network at a GPU's size, for a board game that has no `*_gpu` preset.
defaults:
  - conv
  - _self_
net:
  blocks: 6
  width: 128
  head_width: 64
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
  alpha: 0.0
  max_mb: 2048
  min_window: 50000
  min_positions: 4000
