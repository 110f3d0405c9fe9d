# @package _global_
defaults:
  - go_conv
  - _self_
net:
  blocks: 6
  width: 96
  head_width: 64
search:
  simulations: 48
  cheap_simulations: 12
  considered: 8
  children: 32
  value_scale: 0.3
  cache_mb: 256
inference:
  backend: torch-cuda
actors:
  games: 0
  lanes: 2
algo:
  # It would keep the learner's batches on the host, and a GPU has games enough without it.
  auxiliary_value_share: 0.0
  search_value_share: 0.05
  value_weight: 1.5
learner:
  device: cuda
  batch_size: 1024
  learning_rate: 3.0e-3
replay:
  samples_per_position: 3.0
  max_mb: 2048
  min_window: 200000
  min_positions: 20000
