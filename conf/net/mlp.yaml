# @package _global_
net:
  kind: mlp
  blocks: 2
  width: 256
learner:
  batch_size: 128
  learning_rate: 1.0e-3
replay:
  augment: true
