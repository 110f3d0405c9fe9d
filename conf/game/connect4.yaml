# @package _global_
game:
  name: connect4
net:
  kind: conv
  blocks: 3
  width: 32
search:
  simulations: 48
  cheap_simulations: 16
  full_share: 0.5
actors:
  games: 256
  opening_share: 0.9
  opening_moves: 14
learner:
  batch_size: 128
