# @package _global_
game:
  name: sudoku
net:
  kind: constraint
  blocks: 16
  width: 16
  head_width: 16
search:
  simulations: 8
  cheap_simulations: 2
  children: 8
  considered: 4
actors:
  games: 64
  forced_share: 0.02
  retries: 3
algo:
  policy_weight: 0.03
  value_weight: 0.03
  auxiliary_weight: 1.0
learner:
  batch_size: 32
  learning_rate: 6.0e-3
  weight_decay: 0.02
replay:
  samples_per_position: 2.0
  min_window: 5000
  min_positions: 500
evaluation:
  games: 25
