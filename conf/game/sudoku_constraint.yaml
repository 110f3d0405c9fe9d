# @package _global_
game:
  name: sudoku
net:
  kind: constraint
  blocks: 16
  width: 16
  head_width: 16
search:
  simulations: 96
  cheap_simulations: 16
  # Nearly all full searches are the further attempts at bred puzzles.
  full_share: 0.05
  children: 8
  considered: 8
actors:
  games: 64
  # Singles are nine moves in ten, and take few examples to learn.
  forced_share: 0.02
  retries: 3
algo:
  # A solved grid labels every option, which says far more than a search's one move.
  auxiliary_weight: 1.0
  policy_weight: 0.003
  value_weight: 0.03
learner:
  batch_size: 32
  learning_rate: 5.0e-3
  weight_decay: 0.02
replay:
  samples_per_position: 6.0
  min_window: 5000
  min_positions: 500
  # The constraint ResNet gives the same answer under every symmetry.
  augment: false
curriculum:
  breed: true
evaluation:
  games: 25
