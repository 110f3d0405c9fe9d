# @package _global_
defaults:
  - go
  - _self_
net:
  kind: conv
  blocks: 3
  width: 32
  head_width: 32
  max_pooling: true
search:
  simulations: 16
  cheap_simulations: 8
actors:
  games: 64
inference:
  backend: onnx-int8
learner:
  batch_size: 64
  learning_rate: 5.0e-3
replay:
  augment: true
  min_window: 5000
