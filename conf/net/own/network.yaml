# @package _global_
# What `net=FILE.py` selects.
net:
  kind: own
inference:
  backend: auto
learner:
  learning_rate: 3.0e-3
replay:
  augment: true
