# @package _global_
net:
  kind: table
learner:
  learning_rate: 0.03
replay:
  augment: false
