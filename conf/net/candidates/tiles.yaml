# @package _global_
net:
  kind: tiles
search:
  cheap_simulations: 16
actors:
  games: 128
learner:
  batch_size: 128
  learning_rate: 1.5e-3
