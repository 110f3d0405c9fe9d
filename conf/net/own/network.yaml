# @package _global_
# What `net=FILE.py` selects.
net:
  kind: own
inference:
  backend: auto
actors:
  # The table network's thousands of games and large batches would starve a slower one of steps.
  games: 256
learner:
  batch_size: 128
  learning_rate: 3.0e-3
replay:
  augment: true
