# @package _global_
net:
  kind: conv
  blocks: 3
  width: 32
  head_width: 32
learner:
  # On a CPU a sample is costly, so small batches give more steps in the same time.
  batch_size: 128
  learning_rate: 7.0e-3
replay:
  augment: true
