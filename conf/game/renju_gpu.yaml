# @package _global_
defaults:
  - renju_conv
  - _self_
game:
  start_size: null
net:
  blocks: 19
  width: 64
  head_width: 64
  dense_activation: elu
search:
  simulations: 256
  cheap_simulations: 48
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
  batch_size: 512
  learning_rate: 2.0e-3
  half_width_steps: 0
replay:
  max_mb: 1024
  min_window: 200000
  min_positions: 20000
