# @package _global_
defaults:
  - go
  - _self_
net:
  kind: conv
  blocks: 3
  max_pooling: true
actors:
  games: 64
inference:
  backend: onnx-int8
learner:
  batch_size: 64
  table_rate_factor: 3.0
replay:
  augment: true
  min_window: 20000
