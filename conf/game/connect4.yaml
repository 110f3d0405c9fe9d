# @package _global_
game:
  name: connect4
net:
  kind: conv
  blocks: 3
  width: 32
search:
  simulations: 96
  cheap_simulations: 32
  value_scale: 0.2
actors:
  games: 256
  opening_share: 0.9
  opening_moves: 14
learner:
  batch_size: 128
  learning_rate: 3.0e-3
